// Package sdn simulates a node's pod network: Open vSwitch and the OpenShift SDN process.
package sdn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
)

const (
	cniSocket    = "/var/run/openshift-sdn/cni-server.sock"
	cniConfigDir = "/etc/cni/net.d"
	cniPluginDir = "/opt/cni/bin"
	cniConfig    = `{"cniVersion": "0.2.0", "name": "openshift-sdn", "type": "openshift-sdn"}` + "\n"
)

// Run runs the SDN, the service proxy and the node's DNS in the process. It calls ready once they
// are up, and returns when the process is told to end or Open vSwitch goes away.
func Run(p *proc.Process, config *nodeconfig.Config, kubeconfig string, ready func()) error {
	api, err := link.FromKubeconfig(p, kubeconfig)
	if err != nil {
		return err
	}
	if file := config.DNSRecursiveResolvConf; file != "" && !p.FS.Exists(file) {
		return fmt.Errorf("could not start DNS, unable to read config file %s", file)
	}
	if mode := nodeconfig.Flags(config.ProxyArguments).Get("proxy-mode", "iptables"); mode != "iptables" && mode != "userspace" {
		return fmt.Errorf("unknown proxy mode %q", mode)
	}
	if _, err := link.Serve(p, "0.0.0.0:10256", nil, link.Healthy()); err != nil {
		return err
	}
	ovsLost := make(chan struct{})
	if config.OpenShiftSDN() {
		if err := checkCluster(p, api, config); err != nil {
			return err
		}
		if err := plumb(p, ovsLost); err != nil {
			return err
		}
	}
	ready()
	select {
	case <-p.Context().Done():
		return nil
	case <-ovsLost:
		return errors.New("SDN healthcheck detected unhealthy OVS server, restarting")
	}
}

// checkCluster reads what the SDN needs from the API, as whoever the kubeconfig names.
func checkCluster(p *proc.Process, api *link.Client, config *nodeconfig.Config) error {
	const group = "/apis/network.openshift.io/v1"
	get := func(path string) ([]byte, error) {
		for {
			answer, err := api.Get(path)
			refused := link.Status(err) != 0 && link.Status(err) < http.StatusInternalServerError
			if err == nil || refused || !p.Group.Poll(p.Context(), 10*time.Second) {
				return answer, err
			}
		}
	}
	var network struct{ PluginName string }
	answer, err := get(group + "/clusternetworks/default")
	if err == nil {
		err = json.Unmarshal(answer, &network)
	}
	if err != nil {
		return fmt.Errorf("failed to get network information: %w", err)
	}
	if plugin := config.NetworkConfig.NetworkPluginName; plugin != network.PluginName {
		return fmt.Errorf("detected network plugin mismatch between OpenShift node(%q) and master(%q)", plugin, network.PluginName)
	}
	// A node that has only just registered gives the masters about two minutes to make its subnet.
	for end := time.Now().Add(p.Kernel.Clock.Timeout(2 * time.Minute)); ; {
		_, err = get(group + "/hostsubnets/" + cmp.Or(config.NodeName, strings.ToLower(p.Kernel.Hostname)))
		if link.Status(err) != http.StatusNotFound || time.Now().After(end) || !p.Group.Poll(p.Context(), time.Second) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("failed to get subnet for this host: %w", err)
	}
	if _, err := get("/api/v1/services?limit=1"); err != nil {
		return fmt.Errorf("the proxy failed to list services: %w", err)
	}
	return nil
}

// plumb waits for Open vSwitch, then offers the network to the kubelet.
func plumb(p *proc.Process, ovsLost chan<- struct{}) error {
	for waited := false; !accepts(p, ovsSockets[database]) || !accepts(p, ovsSockets[vswitch]); waited = true {
		if !waited {
			p.Println("waiting for OVS to start")
		}
		if !p.Group.Poll(p.Context(), 5*time.Second) {
			return p.Context().Err()
		}
	}
	conn, err := p.Dial(p.Context(), "unix", ovsSockets[database])
	if err != nil {
		return err
	}
	go func() { drain(conn); close(ovsLost) }()
	return errors.Join(
		p.FS.MkdirAll(path.Dir(cniSocket), 0o700), holdSocket(p, cniSocket),
		p.FS.MkdirAll(cniConfigDir, 0o755), p.FS.WriteFile(cniConfigDir+"/80-openshift-network.conf", []byte(cniConfig), 0o644),
	)
}

// Plugin is one kubelet's CNI driver.
type Plugin struct {
	// kind comes from the last good file that the kubelet read. It keeps that when the file goes.
	kind string
}

// Load says why the kubelet's network is not ready. All that takes is a file, however stale.
func (c *Plugin) Load(kubelet *proc.Process) error {
	for _, file := range kubelet.FS.Glob(cniConfigDir + "/*.conf") {
		var config struct{ Type string }
		if content, err := kubelet.FS.ReadFile(file); err == nil && json.Unmarshal(content, &config) == nil && config.Type != "" {
			c.kind = config.Type
			break
		}
	}
	if c.kind == "" {
		return errors.New("cni config uninitialized")
	}
	return nil
}

// Check says why a kubelet whose network is ready could still not give a pod an address that works.
// From 3.10 on, podsOnly, OpenShift's network has to come from pods.
func (c *Plugin) Check(kubelet *proc.Process, podsOnly bool) error {
	inPod := func(p *proc.Process) bool { return p.Name() == vswitch && strings.HasPrefix(p.Group.Container, "k8s_") }
	switch {
	case !kubelet.FS.Exists(cniPluginDir + "/" + c.kind):
		return fmt.Errorf("failed to find plugin %q in path [%s]", c.kind, cniPluginDir)
	case c.kind != "openshift-sdn":
		return nil
	case !accepts(kubelet, cniSocket):
		return errors.New("failed to send CNI request: dial unix " + cniSocket + ": connect: connection refused")
	case !accepts(kubelet, ovsSockets[vswitch]) || podsOnly && !slices.ContainsFunc(kubelet.Kernel.Processes(), inPod):
		return errors.New("the node's Open vSwitch is not running")
	}
	return nil
}

// Affects says whether a change on the host can change what Load or Check says.
func Affects(c event.Change) bool {
	return slices.ContainsFunc([]string{cniConfigDir, cniPluginDir, "/run/openvswitch", "/run/openshift-sdn"}, c.Under)
}
