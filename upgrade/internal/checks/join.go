package checks

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// This file judges the hosts that are to join.

// Joining checks each host as strictly as on the first try, whatever an earlier run has left open.
func Joining(c *Checker) {
	in := c.Input
	in.View = c.On(c.WithJournal(journal.State{}))
	c.Report(in.Run(newcomers, subnetRoom, diskAvailability, memoryAvailability, kernel, clocks)...)
}

// GroupsOf refuses the hosts that no usable node group takes in.
func GroupsOf(hosts []*facts.Host) Check {
	return func(c *Checker) {
		for _, h := range hosts {
			if c.Host(h.Name) == nil {
				c.Block("node-group", h, fmt.Sprintf("the host's node group, %q, is not defined or cannot be read", h.Group), "set its openshift_node_group_name to a name in openshift_node_groups")
			}
			// The faults of a group that exists concern its rollout, and not the hosts that get it as it is.
			if _, exists := c.API.ConfigMaps[h.Group]; !exists && c.GroupFindings.Err() != nil {
				inventoryGroups(c)
				return
			}
		}
	}
}

func newcomers(c *Checker) {
	names := map[string]string{}
	for _, h := range c.ChosenNodes() {
		intake := c.Answers.Intakes[h.Name]
		switch {
		case intake == nil:
			continue
		case intake.Err != nil:
			c.Block("readiness", h, "the host could not be checked: "+intake.Err.Error(), "repair that, and run the command again")
			continue
		}
		c.Report(intake.Findings...)
		c.newSystem(h, intake)
		c.newNames(h, intake, names)
		c.newNetwork(h, intake)
		c.newSupplies(h, intake)
	}
}

var el7 = regexp.MustCompile(` release 7\b`)

func (c *Checker) newSystem(h *facts.Host, intake *facts.Intake) {
	if vitals, known := c.Preflight.Vitals[h.Name]; known && !el7.MatchString(vitals.Release) {
		c.Refuse("host-os", h, fmt.Sprintf("the host runs %s, and a node needs CentOS or RHEL 7", cmp.Or(vitals.Release, "another system")), "install one of those")
	}
	if h.Files[facts.AtomicMarker].Exists() {
		c.Block("unsupported-atomic", h, "okdup does not support Atomic Host", "add the node with openshift-ansible")
	}
	if h.InGluster {
		c.Warn("gluster-node", h, "okdup does not give the host a place in GlusterFS", "add it with heketi once it has joined")
	}
	for _, device := range slices.Sorted(maps.Keys(intake.Unusable)) {
		c.Block("storage-device", h, fmt.Sprintf("Docker would format %s, which %s", device, intake.Unusable[device]),
			"name an empty device in container_runtime_docker_storage_setup_device; if the data may go, erase it with wipefs")
	}
	for _, file := range intake.NamedFiles() {
		if file != facts.NodeResolvConf && path.Dir(file) != facts.NodeDir && !intake.Files[file].Exists() && intake.Has.Files[file].Kind != host.Regular {
			c.Refuse("missing-file", h, fmt.Sprintf("the group %s names %s, which neither the host nor %s has", h.Group, file, intake.Model.Name), "put the file on the host")
		}
	}
	group, _ := c.GroupOf(h)
	if c.Staged(group) {
		c.Warn("group-pending", h, "the inventory changes the group "+h.Group+", and the node gets the group as the cluster has it now", "roll that out afterwards: okdup plan")
	}
}

// newNames takes the names and addresses of the hosts before it.
func (c *Checker) newNames(h *facts.Host, intake *facts.Intake, taken map[string]string) {
	name := h.Kubelet.NodeName
	const rename = "give the host a name of its own, with hostnamectl"
	if strings.HasPrefix(name, "localhost") || len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.Block("node-name", h, fmt.Sprintf("the node would be named %q", name), rename)
	}
	for _, own := range []string{name, intake.Address} {
		if other := taken[own]; other != "" && own != "" {
			c.Block("node-name", h, fmt.Sprintf("%s is also that of %s", own, other), "list each machine once, under a name and an address of its own")
		}
		taken[own] = h.Name
	}
	if node := c.API.NodeAt(intake.Address); node != nil && node.Metadata.Name != name {
		c.Refuse("node-address", h, fmt.Sprintf("the Node %s has the host's address, %s", node.Metadata.Name, intake.Address),
			"if that Node's machine is gone: okdup nodes remove "+node.Metadata.Name)
	}
	if intake.OwnAddress == "" {
		c.Refuse("node-resolves", h, "the host cannot resolve its own name, "+name, "add the name to DNS")
	}
	for _, master := range c.Masters() {
		seen := intake.SeenAs[master.Name]
		switch {
		case len(seen) == 0:
			c.Refuse("node-resolves", h, fmt.Sprintf("%s cannot resolve %s, so its API would not reach the kubelet", master.Name, name), "add the name to DNS")
		case !slices.ContainsFunc(seen, func(address string) bool {
			return slices.Contains(h.Addresses, address) || slices.Contains(h.PublicNames, address)
		}):
			c.Refuse("node-resolves", h, fmt.Sprintf("%s resolves %s to %s, which is not an address of the host", master.Name, name, seen[0]), "correct the name in DNS")
		case master.ProxiesTo(name):
			c.Refuse("node-proxied", h, fmt.Sprintf("the API on %s would send its requests for %s to the proxy", master.Name, name),
				"add the name or its domain to NO_PROXY in "+facts.MasterEnv+" on each master, and run there: master-restart api")
		}
	}
}

// vxlanOverhead is what the overlay network takes from each packet.
const vxlanOverhead = 50

func (c *Checker) newNetwork(h *facts.Host, intake *facts.Intake) {
	switch {
	case intake.APIAddress == "":
		c.Refuse("api-name", h, "the host cannot resolve the API's name, "+intake.APIName(), "repair the host's DNS")
	case !intake.ReachesAPI:
		c.Refuse("api-reach", h, "the host gets no answer from "+intake.Model.APIEndpoint().Server, "open the way there, in the routes and in each firewall")
	}
	switch {
	case intake.Address == "":
		c.Block("node-dns", h, "the host has no default route, and so no address for its dnsmasq", "give it one")
	case len(intake.NameServers()) == 0:
		c.Refuse("node-dns", h, facts.HostResolvConf+" names no other server than the host itself, so its dnsmasq would have nobody to ask", "name the site's servers there")
	case h.DNS.OmitDispatcher:
	case !h.Units["NetworkManager"].Running():
		c.Refuse("node-dns", h, "NetworkManager does not run, and a node resolves names through it", "install, enable and start it")
	case intake.Unmanaged:
		c.Refuse("node-dns", h, "NetworkManager does not manage "+intake.Interface+", so it would not keep the node's DNS in order", "take NM_CONTROLLED=no out of the interface's file")
	}
	mtu, _ := strconv.Atoi(h.Kubelet.Config.Text(yamledit.At("networkConfig.mtu"))) // without one there is nothing to compare
	if h.SDN() && intake.MTU > 0 && intake.MTU < mtu+vxlanOverhead {
		c.Refuse("node-mtu", h, fmt.Sprintf("%s has an MTU of %d, and the pod network needs %d", intake.Interface, intake.MTU, mtu+vxlanOverhead), "raise it")
	}
}

func (c *Checker) newSupplies(h *facts.Host, intake *facts.Intake) {
	fix := fmt.Sprintf("the host keeps its own files in /etc/yum.repos.d, and gets those of %s that it lacks; mend them, or name OKD's mirror with --repo-url", intake.Model.Name)
	switch s := c.Preflight.Supplies[h.Name]; {
	case s == nil:
	case s.Err != nil:
		c.Refuse("readiness", h, "the host's packages could not be checked: "+s.Err.Error(), "repair that, and run the command again")
	case len(s.Missing) > 0:
		c.Refuse(PackageAvailability, h, "no repository offers "+Few(s.Missing), fix)
	case s.Failure != "":
		c.Refuse(PackageAvailability, h, "yum could not install the node: "+s.Failure, fix)
	case h.Build() != "" && release.CompareBuilds(h.Build(), c.Build) > 0:
		c.Block("package-version", h, fmt.Sprintf("the host has %s %s, and the masters %s", h.NodeUnit(), h.Build(), c.Build), "uninstall it")
	}
	for _, image := range slices.Sorted(maps.Keys(intake.Refused)) {
		report := c.Refuse
		if host.MayStillPull(image, intake.Refused[image]) {
			report = c.Warn
		}
		report(ImageAvailability, h, fmt.Sprintf("%s, whose registries the host gets, cannot get %s: %s", intake.Model.Name, image, intake.Refused[image]),
			"put the image back into its registry; if a pull does work, "+disable("docker_image_availability"))
	}
}

func subnetRoom(c *Checker) {
	needed := 0
	for _, h := range c.ChosenNodes() {
		if _, has := c.Answers.Subnets[h.Kubelet.NodeName]; h.SDN() && !has {
			needed++
		}
	}
	if free := c.SubnetRoom() - len(c.Answers.Subnets); needed > 0 && needed > free {
		c.Refuse("subnet-room", nil, fmt.Sprintf("the pod network has %d free subnets, and the hosts need %d", max(free, 0), needed),
			"remove the Nodes that are gone, or add a range to clusterNetworks on the masters")
	}
}

// LostPods finds the pods that go for good with the Nodes of lost machines.
func LostPods(nodes []*kube.Node) Check {
	return func(c *Checker) {
		for _, node := range nodes {
			name := node.Metadata.Name
			bare := PodNames(c.API.Placement.PodsOn(name), func(pod *kube.Pod) bool {
				return pod.Drains() && pod.Controller().Kind == "" && !pod.Deploys() && pod.Metadata.DeletionTimestamp == ""
			})
			switch message := fmt.Sprintf("nothing would recreate these pods of %s: %s", name, Few(bare)); {
			case len(bare) > 0 && c.ForceDrain:
				c.Warn("bare-pods", nil, message, "recreate them afterwards if they are needed")
			case len(bare) > 0:
				c.Refuse("bare-pods", nil, message, "save their manifests with 'oc get -o yaml', and accept their loss with --force-drain")
			}
		}
	}
}

// LostVolumes finds the volumes whose data was on a machine that is replaced.
func LostVolumes(c *Checker) {
	for _, name := range slices.Sorted(maps.Keys(c.Answers.Volumes)) {
		c.Refuse(localVolumes, nil, fmt.Sprintf("these volumes were on the lost machine of %s, so their pods would start without their data: %s", name, Few(c.Answers.Volumes[name])),
			"put the data back on the host, or delete the claims; then go on with --skip-check "+localVolumes)
	}
}
