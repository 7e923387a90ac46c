package kubelet

import (
	"strconv"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/cloud"
)

const (
	oldRelease = blueprint.OldRelease
	// silenceAllowed stands for the node controller's 40 seconds, during which a node whose kubelet
	// is gone still shows Ready. It is real time, so that a restart on a busy machine fits in it.
	silenceAllowed = 1500 * time.Millisecond

	firstHeartbeats = 25 * time.Millisecond
	// Real heartbeats are ten seconds apart, so no two have the same time. Here that takes milliseconds.
	heartbeatFormat = "2006-01-02T15:04:05.000Z07:00"
)

func (k *kubelet) reportNode(network error) {
	node := k.Store.Get(apiserver.Nodes, "", k.name)
	if node != nil && !k.registered && node.Str("spec", "externalID") != k.externalID() {
		if k.failed("Unable to register node: error deleting old node", k.deleteNode(node)) {
			return
		}
		node = nil
	}
	if node == nil && k.failed("Unable to register node", k.register()) {
		return
	}
	k.registered = true
	status, reason, message := "True", "KubeletReady", "kubelet is posting ready status"
	if !k.runtime().Running() {
		status, reason, message = "False", "KubeletNotReady", "container runtime is down"
	} else if network != nil {
		status, reason = "False", "KubeletNotReady"
		message = "runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:docker: network plugin is not ready: " + network.Error()
	}
	if node.Condition("Ready").Str("message") == message && !k.heartbeatDue() {
		return
	}
	k.heartbeat = time.Now()
	k.heartbeatDue()
	k.reports.Add(1)
	_, err := k.writer.UpdateStatus(apiserver.Nodes, "", k.name, func(node apiserver.Object) {
		k.describe(node)
		node.SetCondition("OutOfDisk", "False", "KubeletHasSufficientDisk", "kubelet has sufficient disk space available")
		node.SetCondition("MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available")
		node.SetCondition("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure")
		node.SetCondition("Ready", status, reason, message)
		for _, condition := range node.List("status", "conditions") {
			condition.Set(k.heartbeat.UTC().Format(heartbeatFormat), "lastHeartbeatTime")
		}
	})
	k.failed("Error updating node status", err)
}

func (k *kubelet) externalID() string {
	return cloud.ExternalID(k.provider(), k.release, k.name)
}

func (k *kubelet) provider() string { return k.flags.Get("cloud-provider", "") }

func (k *kubelet) cloudAddresses() []cloud.Address { return cloud.Addresses(k.provider(), k.Host.IP) }

// deleteNode is what a starting kubelet does to a Node that has its name and another external ID.
func (k *kubelet) deleteNode(node apiserver.Object) error {
	was := node.Str("spec", "externalID")
	k.say("Previously node %q had externalID %q; now it is %q; will delete and recreate.", k.name, was, k.externalID())
	if k.provider() != k.Cluster.CloudProvider {
		k.Log.Record(audit.CloudLost, k.Host.Name, "the kubelet is now %s and not %s, so it deletes its Node and registers a new one", k.externalID(), was)
	}
	return k.writer.Delete(apiserver.Nodes, "", k.name, apiserver.DeleteOptions{})
}

// heartbeatDue spaces the heartbeats by the time for which somebody may have waited to hear from the kubelet. Later they
// come with the loop's ticks.
func (k *kubelet) heartbeatDue() bool {
	if age := k.heartbeat.Sub(k.awaited); age < busyTick {
		return k.passed(k.heartbeat.Add(max(age, firstHeartbeats)))
	}
	return k.ticked
}

// register makes the Node. Only now do the kubelet's --node-labels and --register-with-taints count.
func (k *kubelet) register() error {
	if k.name != k.Host.NodeName {
		k.Log.Record(audit.NodeRenamed, k.Host.Name, "the node %s registered a second time, as %s", k.Host.NodeName, k.name)
	}
	labels := k.flags.Pairs("node-labels")
	labels["kubernetes.io/hostname"], labels["beta.kubernetes.io/os"], labels["beta.kubernetes.io/arch"] = k.name, "linux", "amd64"
	node := apiserver.Object{
		"apiVersion": "v1", "kind": "Node", "spec": map[string]any{"externalID": k.externalID()},
		"metadata": map[string]any{
			"name": k.name, "labels": labels,
			"annotations": map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
	}
	if k.flags.Get("register-schedulable", "true") == "false" {
		node.Set(true, "spec", "unschedulable")
	}
	if taints := k.flags.Taints(); len(taints) > 0 {
		node.Set(taints, "spec", "taints")
	}
	k.describe(node)
	_, err := k.writer.Create(node)
	return err
}

func (k *kubelet) describe(node apiserver.Object) {
	cpus, pods := k.p.Kernel.CPUs, k.flags.Int("max-pods", 110)
	if perCore := k.flags.Int("pods-per-core", 0); perCore > 0 {
		pods = min(pods, perCore*cpus)
	}
	resources := map[string]any{"cpu": strconv.Itoa(cpus), "memory": strconv.Itoa(blueprint.MemoryMB<<10) + "Ki", "pods": strconv.Itoa(pods)}
	node.Set(resources, "status", "capacity")
	node.Set(resources, "status", "allocatable")
	addresses := []apiserver.Object{{"type": "InternalIP", "address": k.Host.IP}}
	// With a node IP, the status leaves out the provider's other addresses. The certificate still has them.
	if k.flags.Get("node-ip", "") == "" {
		for _, address := range k.cloudAddresses() {
			addresses = append(addresses, apiserver.Object{"type": address.Type, "address": address.Address})
		}
	}
	node.Set(append(addresses, apiserver.Object{"type": "Hostname", "address": k.name}), "status", "addresses")
	node.Set(k.port(), "status", "daemonEndpoints", "kubeletEndpoint", "Port")
	version := blueprint.Kubernetes(k.release)
	node.Set(map[string]any{
		"kubeletVersion": version, "kubeProxyVersion": version, "containerRuntimeVersion": k.runtimeVersion(),
		"operatingSystem": "linux", "architecture": "amd64",
	}, "status", "nodeInfo")
}

// fallSilent plays the node controller: unless another kubelet reports soon, the node's state becomes unknown.
func (k *kubelet) fallSilent() {
	reports := k.reports.Load()
	time.AfterFunc(silenceAllowed, func() {
		if k.reports.Load() != reports || k.p.Kernel.Context().Err() != nil {
			return
		}
		// A node or pod that has gone meanwhile needs no marking.
		_, _ = k.writer.UpdateStatus(apiserver.Nodes, "", k.name, func(node apiserver.Object) {
			last := node.Condition("Ready").Get("lastHeartbeatTime")
			node.SetCondition("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
			node.Condition("Ready").Set(last, "lastHeartbeatTime")
		})
		for _, p := range k.Store.PodsOn(k.name) {
			_, _ = k.writer.UpdateStatus(apiserver.Pods, p.Namespace(), p.Name(), func(p apiserver.Object) { p.SetCondition("Ready", "False", "", "") })
		}
	})
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
