//go:build linux

package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const (
	cniSocket    = "/var/run/openshift-sdn/cni-server.sock"
	cniConfigDir = "/etc/cni/net.d"
	cniPluginDir = "/opt/cni/bin"
)

// runNetwork stands in for the SDN and the service proxy. It carries no traffic. It needs what they
// need, takes their port and socket, and ends when Open vSwitch goes away.
func runNetwork(ctx context.Context, config *nodeconfig.Config, kubeconfig string, ready func()) error {
	client, err := kubeapi.FromFile(kubeconfig)
	if err != nil {
		return err
	}
	if file := config.DNSRecursiveResolvConf; file != "" && !system.Exists(file) {
		return fmt.Errorf("could not start DNS, unable to read config file %s", file)
	}
	health, err := net.Listen("tcp4", ":10256")
	if err != nil {
		return err
	}
	go serveHealth(health)
	err = system.Retry(ctx, time.Second, func() error {
		err := checkCluster(ctx, client, config)
		if err == nil && !accepts(ovsSocket(vswitch)) {
			err = errors.New("waiting for OVS to start")
		}
		system.Failed("The SDN cannot start", err)
		return err
	})
	if err != nil {
		return err
	}
	ovs, err := net.Dial("unix", ovsSocket(database))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { ovs.Close() })()
	if _, err := holdSocket(cniSocket); err != nil {
		return err
	}
	const plugin = `{"cniVersion": "0.2.0", "name": "openshift-sdn", "type": "openshift-sdn"}` + "\n"
	if err := system.Put("/", vfs.File(cniConfigDir+"/80-openshift-network.conf", 0o644, plugin)); err != nil {
		return err
	}
	ready()
	drain(ovs)
	return errors.New("SDN healthcheck detected unhealthy OVS server, restarting")
}

// checkCluster reads what the SDN needs from the API, as whoever the kubeconfig names.
func checkCluster(ctx context.Context, client *kubeapi.Client, config *nodeconfig.Config) error {
	network, err := client.Get(ctx, api.ClusterNetworks, "", "default")
	if err != nil {
		return err
	}
	if own, cluster := config.NetworkConfig.NetworkPluginName, network.Str("pluginName"); own != cluster {
		return fmt.Errorf("detected network plugin mismatch between OpenShift node(%q) and master(%q)", own, cluster)
	}
	return errors.Join(client.Check(ctx, kubeapi.Path(api.HostSubnets, "", nodeName(config.NodeName))), client.Check(ctx, "/api/v1/services?limit=1"))
}

// cniPlugin reads the first CNI configuration. That is all that a node needs to be Ready, so a file
// that a dead SDN has left behind is enough.
func cniPlugin() (string, error) {
	configs, _ := filepath.Glob(cniConfigDir + "/*.conf") // the pattern is well formed
	if len(configs) == 0 {
		return "", errors.New("cni config uninitialized")
	}
	var plugin struct{ Type string }
	if content, err := os.ReadFile(configs[0]); err != nil || json.Unmarshal(content, &plugin) != nil || plugin.Type == "" {
		return "", fmt.Errorf("error loading CNI config file %s", configs[0])
	}
	return plugin.Type, nil
}

// callCNI fails unless a pod could be given its network now.
func callCNI() error {
	switch plugin, err := cniPlugin(); {
	case err != nil:
		return err
	case !system.Exists(filepath.Join(cniPluginDir, plugin)):
		return fmt.Errorf("failed to find plugin %q in path [%s]", plugin, cniPluginDir)
	case !accepts(cniSocket):
		return errors.New("nothing listens on " + cniSocket)
	}
	return nil
}

// holdSocket replaces a stale socket, and keeps each connection open until its other end closes.
func holdSocket(file string) (net.Listener, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.RemoveAll(file)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", file)
	if err != nil {
		return nil, err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go drain(conn)
		}
	}()
	return listener, nil
}

func drain(conn net.Conn) {
	defer conn.Close()
	_, _ = io.Copy(io.Discard, conn) // only the end matters
}

func accepts(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
