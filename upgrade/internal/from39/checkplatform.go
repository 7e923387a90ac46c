package from39

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// groupPlatforms finds the groups that would put a node on something else than it runs on.
func groupPlatforms(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		group, defined := c.GroupOf(h)
		config, err := yamledit.Parse([]byte(group.Data[nodegroup.NodeConfigKey]))
		if !defined || err != nil {
			continue
		}
		now, after := h.RunsOn(), facts.PlatformOf(config)
		if now.Runtime != after.Runtime {
			c.Refuse("container-runtime", h, fmt.Sprintf("the node runs its pods with %s, and the group %s would use %s", now.Runtime, group.Name, after.Runtime),
				fmt.Sprintf("give the node a group for %s, as 'okdup groups suggest' does; the stock groups for CRI-O end in -crio", now.Runtime))
		}
		if now.Network != after.Network {
			c.Refuse("network-plugin", h, fmt.Sprintf("the node's network plugin is %s, and the group %s has %s", named(now.Network), group.Name, named(after.Network)),
				"make networkConfig.networkPluginName the same on the masters, on the node and in the group's edits")
		}
		switch {
		case now.Cloud != after.Cloud:
			c.Refuse("cloud-provider", h,
				fmt.Sprintf("the node's cloud provider is %s, and the group %s has %s; the kubelet would delete its Node and register a new one", named(now.Cloud), group.Name, named(after.Cloud)),
				"give the node a group whose edits set kubeletArguments.cloud-provider and cloud-config as the node has them")
		case after.Cloud != "" && after.CloudConfig != "" && !h.Files[after.CloudConfig].Exists():
			c.Refuse("cloud-provider", h, fmt.Sprintf("the group %s names %s, which the node does not use, and without which its kubelet cannot start", group.Name, after.CloudConfig),
				"give the group an edit that sets kubeletArguments.cloud-config as the node has it")
		}
	}
}

func named(value string) string { return cmp.Or(value, "none") }

func cloudFiles(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		for _, path := range h.CloudFiles() {
			if h.Files[path].Kind == host.Regular {
				c.Warn("cloud-files", h, fmt.Sprintf("the cloud provider reads %s, so the master's pods get a mount for it that openshift-ansible's would lack", path),
					"before a playbook rewrites the pods, move the file into "+facts.CloudDir)
			}
		}
	}
}

func otherNetwork(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		if _, added := facts.SplitOptions(h.Kubelet.Sysconfig.Get("OPTIONS")); !h.SDN() && (slices.Contains(added, "--disable") || slices.Contains(added, "--enable")) {
			c.Refuse("unsupported-network-plugin", h, "the node's OPTIONS switch off parts of it for its network plugin, and okdup would run the service proxy and DNS regardless", checks.UseAnsible)
		}
	}
	if first := c.FirstMaster(); !first.SDN() && len(mastersToConvert(c)) > 0 {
		c.Add(diag.Info, "other-network", nil,
			"the pod network is not OpenShift SDN, and okdup leaves it alone; the service proxy and DNS move from the node service into the DaemonSet proxy-and-dns",
			"see that your version of the network supports Kubernetes 1.10")
	}
}

func remadeNodes(c *checks.Checker) {
	var names []string
	for _, h := range nodesToConvert(c) {
		if node, id := c.NodeOf(h), h.NewExternalID(); node != nil && id != "" && id != node.Spec.ExternalID {
			names = append(names, h.Name)
		}
	}
	if len(names) > 0 {
		c.Warn("remade-nodes", nil, "3.10's cloud provider gives these machines another ID, so each Node is replaced by a copy, which keeps its labels, annotations, taints, "+
			"cordon and egress IPs, and gets another pod subnet; pods that stay on it are restarted: "+checks.Few(names),
			"none, unless something outside the cluster names a node's pod subnet")
	}
}
