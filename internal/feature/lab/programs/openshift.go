// Package programs puts OpenShift's commands on a host, and leads each to the package that simulates it.
package programs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/balancer"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/internal/feature/lab/sdn"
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
		err := program(p)
		if invalid, is := errors.AsType[*master.InvalidError](err); is {
			return p.Complain(fatal, "%v", invalid)
		}
		if err != nil && p.Context().Err() == nil {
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
		return startNetwork(p, p.Args[3:])
	}
	return fmt.Errorf("unknown command %q", strings.Join(p.Args[1:], " "))
}

// buildOf adds the commit that OKD's own builds carry.
func buildOf(version string) string {
	return version + map[string]string{"3.9.0": "+ba7faec-1", "3.10.0": "+0c4577e-1", "3.11.0": "+62803d0-1"}[version]
}
