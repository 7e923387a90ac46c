//go:build linux

// Package node stands in for the kubelet, the OpenShift SDN and Open vSwitch. What they know comes
// from the host's files, sockets and containers, so each can be killed at any time.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

func readConfig(args []string, moreFlags string) (*nodeconfig.Config, *getopt.Options, error) {
	options, err := getopt.Parse(args, "config= loglevel= v= logspec= "+moreFlags)
	if err != nil {
		return nil, nil, err
	}
	file, err := filepath.Abs(options.Value("config"))
	if err != nil {
		return nil, nil, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, nil, fmt.Errorf("unable to read node config: %w", err)
	}
	config, err := nodeconfig.Parse(file, content)
	return config, options, err
}

func hostIP() string {
	addresses, _ := net.InterfaceAddrs() // with none, the node has no address
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && !network.IP.IsLoopback() {
			return network.IP.String()
		}
	}
	return ""
}

func nodeName(override string) string {
	hostname, _ := os.Hostname() // uname cannot fail
	return strings.ToLower(cmp.Or(override, hostname))
}

// Start is "openshift start node": at 3.9, the kubelet and the network in one process.
func Start(ctx context.Context, version string, args []string) error {
	config, options, err := readConfig(args, "write-flags")
	if err == nil {
		err = config.CheckNode("v"+version, system.Exists)
	}
	switch {
	case err != nil:
		return err
	case options.Has("write-flags"):
		fmt.Println(config.Flags("v"+version, hostIP()).Line())
		return nil
	case blueprint.Release(version) != blueprint.OldRelease:
		return errors.New("the lab does not run a newer node from the 3.9 unit: start it as hyperkube kubelet")
	}
	var starting sync.WaitGroup
	starting.Add(2)
	go func() { starting.Wait(); system.NotifyReady() }()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return runKubelet(ctx, version, config.Flags("v"+version, hostIP()), starting.Done) })
	group.Go(func() error { return runNetwork(ctx, config, config.MasterKubeConfig, starting.Done) })
	return group.Wait()
}

// Network is "openshift start network".
func Network(ctx context.Context, version string, args []string) error {
	config, options, err := readConfig(args, "kubeconfig=")
	if err != nil {
		return err
	}
	if err := config.CheckNetwork("v"+version, system.Exists); err != nil {
		return err
	}
	return runNetwork(ctx, config, cmp.Or(options.Value("kubeconfig"), config.MasterKubeConfig), system.NotifyReady)
}

// PrintFlags is openshift-node-config.
func PrintFlags(version string, args []string) error {
	config, _, err := readConfig(args, "")
	if err != nil {
		return err
	}
	flags, err := config.KubeletFlags("v"+version, hostIP())
	if err == nil {
		fmt.Println(flags.Line())
	}
	return err
}

// Hyperkube is the stand-in for "hyperkube kubelet". The real kubelet is never run.
func Hyperkube(ctx context.Context, version string, args []string) error {
	if len(args) == 0 || args[0] != "kubelet" {
		return errors.New("of its commands, the stand-in has only kubelet")
	}
	if slices.Contains(args, "--version") {
		fmt.Println("Kubernetes", blueprint.Kubernetes(blueprint.Release(version)))
		return nil
	}
	flags, err := nodeconfig.ParseFlags(args[1:])
	if err = cmp.Or(err, flags.CheckRelease(blueprint.Release(version)), flags.CheckRuntime()); err != nil {
		return err
	}
	return runKubelet(ctx, version, flags, system.NotifyReady)
}
