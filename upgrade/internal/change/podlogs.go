package change

import (
	"context"

	"github.com/okdup/okdup/internal/host"
)

// staticPod is the container of a master's api, controllers or etcd.
func staticPod(component string) host.Container {
	return host.Container{Namespace: "kube-system", Name: component}
}

var (
	syncPod  = host.Container{Namespace: "openshift-node", Name: "sync"}
	sdnPod   = host.Container{Namespace: "openshift-sdn", Name: "sdn"}
	proxyPod = host.Container{Namespace: "kube-proxy-and-dns", Name: "proxy-and-dns"}
)

// nodePods are the containers that a node cannot work without. The sync pod is ready even while it refuses
// the node's configuration, so readiness does not tell which of them has the cause.
var nodePods = []host.Container{syncPod, sdnPod, {Namespace: "openshift-sdn", Name: "openvswitch"}, proxyPod}

// withPodLogs adds to a failure the logs of those containers that the host has.
func (e *Env) withPodLogs(ctx context.Context, err error, containers ...host.Container) error {
	for _, container := range containers {
		err = e.withLog(ctx, err, e.Host.RunsOn().Runtime.Log(container))
	}
	return err
}

// withNodeLogs adds to a node's failure the logs of its own pods and of its kubelet.
func (e *Env) withNodeLogs(ctx context.Context, err error) error {
	return e.withLog(ctx, e.withPodLogs(ctx, err, nodePods...), host.UnitLog(e.Host.NodeUnit()))
}
