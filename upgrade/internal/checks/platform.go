package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// platform covers what the nodes run on.
func platform(j *judge) {
	j.run([]func(*judge){otherNetwork, reboots, docker, crio, containerized, registryLogins, groupPlatforms, cloudFiles})
}

func registryLogins(j *judge) {
	for _, h := range j.nodesToConvert() {
		if h.Login == nil {
			continue
		}
		registry := j.LoginRegistry(h)
		for _, path := range facts.LoginFiles {
			file, err := dockerauth.Parse(h.Files[path].Content)
			if err != nil {
				j.refuse("registry-login", h, fmt.Sprintf("%s cannot take the login for %s: %v", path, registry, err), "repair the file, or remove it")
			} else if stored := file.Get(registry); stored != "" && stored != h.EncodedLogin() && !h.Login.Replace {
				j.warn("registry-login", h, fmt.Sprintf("%s has another login for %s than the inventory, and keeps it", path, registry),
					"if the inventory's is the right one, set oreg_auth_credentials_replace=true")
			}
		}
	}
}

// groupPlatforms finds the groups that would put a node on something else than it runs on.
func groupPlatforms(j *judge) {
	for _, h := range j.nodesToConvert() {
		group, defined := j.GroupOf(h)
		config, err := yamledit.Parse([]byte(group.Data[nodegroup.NodeConfigKey]))
		if !defined || err != nil {
			continue
		}
		now, after := h.RunsOn(), facts.PlatformOf(config)
		if now.Runtime != after.Runtime {
			j.refuse("container-runtime", h, fmt.Sprintf("the node runs its pods with %s, and the group %s would use %s", now.Runtime, group.Name, after.Runtime),
				fmt.Sprintf("give the node a group for %s, as 'okdup groups suggest' does; the stock groups for CRI-O end in -crio", now.Runtime))
		}
		if now.Network != after.Network {
			j.refuse("network-plugin", h, fmt.Sprintf("the node's network plugin is %s, and the group %s has %s", named(now.Network), group.Name, named(after.Network)),
				"make networkConfig.networkPluginName the same on the masters, on the node and in the group's edits")
		}
		switch {
		case now.Cloud != after.Cloud:
			j.refuse("cloud-provider", h,
				fmt.Sprintf("the node's cloud provider is %s, and the group %s has %s; the kubelet would delete its Node and register a new one", named(now.Cloud), group.Name, named(after.Cloud)),
				"give the node a group whose edits set kubeletArguments.cloud-provider and cloud-config as the node has them")
		case after.Cloud != "" && after.CloudConfig != "" && !h.Files[after.CloudConfig].Exists():
			j.refuse("cloud-provider", h, fmt.Sprintf("the group %s names %s, which the node does not use, and without which its kubelet cannot start", group.Name, after.CloudConfig),
				"give the group an edit that sets kubeletArguments.cloud-config as the node has it")
		}
	}
}

func named(value string) string { return cmp.Or(value, "none") }

func cloudFiles(j *judge) {
	for _, h := range j.mastersToConvert() {
		for _, path := range h.CloudFiles() {
			if h.Files[path].Kind == host.Regular {
				j.warn("cloud-files", h, fmt.Sprintf("the cloud provider reads %s, so the master's pods get a mount for it that openshift-ansible's would lack", path),
					"before a playbook rewrites the pods, move the file into "+facts.CloudDir)
			}
		}
	}
}

func otherNetwork(j *judge) {
	for _, h := range j.nodesToConvert() {
		if _, added := facts.SplitOptions(h.Kubelet.Sysconfig.Get("OPTIONS")); !h.SDN() && (slices.Contains(added, "--disable") || slices.Contains(added, "--enable")) {
			j.refuse("unsupported-network-plugin", h, "the node's OPTIONS switch off parts of it for its network plugin, and okdup would run the service proxy and DNS regardless", useAnsible)
		}
	}
	if first := j.FirstMaster(); !first.SDN() && len(j.mastersToConvert()) > 0 {
		j.add(diag.Info, "other-network", nil,
			"the pod network is not OpenShift SDN, and okdup leaves it alone; the service proxy and DNS move from the node service into the DaemonSet proxy-and-dns",
			"see that your version of the network supports Kubernetes 1.10")
	}
}

func remadeNodes(j *judge) {
	var names []string
	for _, h := range j.drained {
		if node, id := j.NodeOf(h), h.NewExternalID(); node != nil && id != "" && id != node.Spec.ExternalID {
			names = append(names, h.Name)
		}
	}
	if len(names) > 0 {
		j.warn("remade-nodes", nil, "3.10's cloud provider gives these machines another ID, so each Node is replaced by a copy, which keeps its labels, annotations, taints, "+
			"cordon and egress IPs, and gets another pod subnet; pods that stay on it are restarted: "+few(names),
			"none, unless something outside the cluster names a node's pod subnet")
	}
}
