// Package programs puts OpenShift's commands on a host, and leads each to the package that simulates it.
package programs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/lab/balancer"
	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/kubelet"
	"github.com/okdup/okdup/internal/lab/machine/getopt"
	"github.com/okdup/okdup/internal/lab/machine/proc"
	"github.com/okdup/okdup/internal/lab/master"
	"github.com/okdup/okdup/internal/lab/nodeconfig"
	"github.com/okdup/okdup/internal/lab/sdn"
)

// fatal is the status with which OpenShift's programs give up.
const fatal = 255

type host struct {
	plane *master.Plane
	node  *kubelet.Node
}

// Register gives the node's machine the code of every program. A command exists there only once a
// package or an image brings its file.
func Register(plane *master.Plane, node *kubelet.Node) {
	h := host{plane, node}
	for name, program := range map[string]proc.Program{
		"openshift": failing(h.openshift), "openshift-node-config": failing(h.nodeConfig), "hyperkube": failing(h.hyperkube),
		"oc": client, "excluder": excluder, "dnsmasq": dnsmasq, "haproxy": balancer.HAProxy,
		"etcd": plane.Etcd.Server, "etcdctl": plane.Etcd.Control, "ovs-ctl": sdn.OVSControl, "ovs-vsctl": sdn.VSwitchControl,
	} {
		node.Machine.Register(name, program)
	}
}

func failing(program func(*proc.Process) error) proc.Program {
	return func(p *proc.Process) int {
		if err := program(p); err != nil && p.Context().Err() == nil {
			return p.Fail(fatal, "%v", err)
		}
		return 0
	}
}

func (h host) openshift(p *proc.Process) error {
	command := func(words ...string) bool {
		return len(p.Args) > len(words) && slices.Equal(p.Args[1:len(words)+1], words)
	}
	switch release := blueprint.Release(p.Version); {
	case command("version"):
		p.Printf("openshift v%s\nkubernetes %s\netcd 3.2.16\n", buildOf(p.Version), blueprint.Kubernetes(release))
		return nil
	case command("start", "master", "api"):
		return h.plane.API(p, h.node.Host, p.Args[4:])
	case command("start", "master", "controllers"):
		return h.plane.Controllers(p, h.node.Host, p.Args[4:])
	case command("start", "node") && release != blueprint.LastRelease:
		return h.startNode(p, p.Args[3:])
	case command("start", "network"):
		config, options, err := readNodeConfig(p, p.Args[3:], "kubeconfig= enable= disable=")
		if err != nil {
			return err
		}
		return sdn.Run(p, config, cmp.Or(options.Value("kubeconfig"), config.MasterKubeConfig), p.Ready)
	}
	return fmt.Errorf("unknown command %q", strings.Join(p.Args[1:], " "))
}

// buildOf adds the commit that OKD's own builds carry.
func buildOf(version string) string {
	return version + map[string]string{"3.9.0": "+ba7faec-1", "3.10.0": "+0c4577e-1", "3.11.0": "+62803d0-1"}[version]
}

func readNodeConfig(p *proc.Process, args []string, moreFlags string) (*nodeconfig.Config, *getopt.Options, error) {
	options, err := getopt.Parse(args, "config= loglevel= v= logspec= "+moreFlags)
	if err != nil {
		return nil, nil, err
	}
	file := p.FS.Abs(options.Value("config"))
	content, err := p.FS.ReadFile(file)
	if err != nil {
		return nil, nil, fmt.Errorf("unable to read node config: %w", err)
	}
	config, err := nodeconfig.Parse(file, content)
	if err != nil {
		return nil, nil, err
	}
	if err := config.Validate(); err != nil {
		return nil, nil, fmt.Errorf("invalid NodeConfig %s\n%w", file, err)
	}
	return config, options, nil
}

func (h host) flags(p *proc.Process, config *nodeconfig.Config) nodeconfig.Flags {
	return config.Flags("v"+p.Version, h.node.Host.IP)
}

// startNode is the 3.9 node: the kubelet and the network in one process, which ends if either does.
func (h host) startNode(p *proc.Process, args []string) error {
	config, options, err := readNodeConfig(p, args, "write-flags")
	switch {
	case err != nil:
		return err
	case options.Has("write-flags"):
		p.Println(h.flags(p, config).Line())
		return nil
	case blueprint.Release(p.Version) != blueprint.OldRelease:
		return errors.New("the lab does not run a 3.10 node from the 3.9 unit: start it as hyperkube kubelet")
	}
	var starting sync.WaitGroup
	starting.Add(2)
	kubeletReady, networkReady := sync.OnceFunc(starting.Done), sync.OnceFunc(starting.Done)
	defer kubeletReady()
	defer networkReady()
	ended := make(chan error, 2)
	go func() { ended <- h.node.Run(p, h.flags(p, config), kubeletReady) }()
	go func() { ended <- sdn.Run(p, config, config.MasterKubeConfig, networkReady) }()
	started := make(chan struct{})
	go func() { starting.Wait(); close(started) }()
	select {
	case err := <-ended:
		return err
	case <-started:
		p.Ready()
		return <-ended
	}
}

func (h host) nodeConfig(p *proc.Process) error {
	config, _, err := readNodeConfig(p, p.Args[1:], "")
	if err == nil {
		err = h.flags(p, config).CheckRelease(blueprint.Release(p.Version))
	}
	if err == nil {
		p.Println(h.flags(p, config).Line())
	}
	return err
}

func (h host) hyperkube(p *proc.Process) error {
	if len(p.Args) < 2 || p.Args[1] != "kubelet" {
		return errors.New("of its commands, the lab has only kubelet")
	}
	if slices.Contains(p.Args, "--version") {
		p.Println("Kubernetes", blueprint.Kubernetes(blueprint.Release(p.Version)))
		return nil
	}
	flags, err := nodeconfig.ParseFlags(p.Args[2:])
	if err = cmp.Or(err, flags.CheckRelease(blueprint.Release(p.Version)), flags.CheckRuntime()); err == nil {
		err = h.node.Run(p, flags, p.Ready)
	}
	if err != nil {
		return fmt.Errorf("failed to run Kubelet: %w", err)
	}
	return nil
}
