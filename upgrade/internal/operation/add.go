package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// addNodes takes bare hosts into their groups: those that are named, or else all.
func addNodes(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if refused := refuseNodeWork(c, true); refused != nil {
		return nil, refused
	}
	names := r.Hosts
	if len(names) == 0 {
		names = namesOf(slices.DeleteFunc(slices.Clone(c.Outside), func(h *facts.Host) bool { return h.Standing() == facts.Removed || checks.Lost(c, h) }))
		names = append(names, namesOf(c.Where(func(h *facts.Host) bool { return h.New }))...)
	}
	hosts, refused := newcomersAmong(c, names, refuseAdding)
	if refused != nil {
		return nil, refused
	}
	op := joining(openOf(c, journal.Addition), r, journal.Addition, facts.Joining, hosts)
	op.Wording = Wording{Title: "New nodes", Complete: "Every new node is Ready, and in its group.", Incomplete: "Not every host has joined yet."}
	if len(hosts) > 0 {
		op.Wording.Headline = "Add " + checks.Few(namesOf(hosts))
	}
	return op, nil
}

func refuseAdding(c *facts.Cluster, h *facts.Host) (message, fix string) {
	node := c.NodeOf(h)
	switch {
	case h.Standing() == facts.Joining:
	case c.HalfRemoved(h):
		return "the host's removal is not finished", "finish it first: okdup nodes remove " + h.Name
	case h.Standing() == facts.Bare && node != nil && facts.Reports(node):
		return "another machine is the Node " + node.Metadata.Name, "give the host a name of its own, with hostnamectl"
	case checks.Lost(c, h):
		return "the cluster has a Node named " + h.Kubelet.NodeName + " already", "to keep its labels, taints and egress IPs: okdup nodes replace " + h.Name
	}
	return "", ""
}

// refuseHalfJoined keeps the masters at their build while a host is on its way to joining with it.
func refuseHalfJoined(c *facts.Cluster) (refused diag.Findings) {
	for _, h := range c.Outside {
		kind := journal.Addition
		if h.Standing() == facts.Replacing {
			kind = journal.Replacement
		}
		if h.Arriving() && !c.Foreign(h) {
			refused = append(refused, refuseHost(h.Name, "order", "the host has begun to join with the present build, and would be left behind",
				fmt.Sprintf("finish it first: okdup nodes %s %s; or take it out with 'okdup nodes remove'", kind.Word(), h.Name)))
		}
	}
	return refused
}

// newcomersAmong passes over the hosts that have joined. refuse says why the command does not fit a host, or nothing.
func newcomersAmong(c *facts.Cluster, names []string, refuse func(*facts.Cluster, *facts.Host) (message, fix string)) (hosts []*facts.Host, refused diag.Findings) {
	for _, name := range names {
		listed, h := listedHost(c, name), cmp.Or(outsider(c, name), c.Host(name))
		switch {
		case listed == nil:
			refused = append(refused, unknownHost(c, name, "list it under [new_nodes], with its openshift_node_group_name"))
		case listed.Master || listed.Etcd:
			refused = append(refused, refuseHost(name, "control-plane-host", "the host is a master or an etcd member, and okdup adds only workers", "to rebuild a lost one: okdup nodes replace "+name))
		case h == nil:
		case !h.Readable():
			refused = append(refused, checks.Readable(&facts.Cluster{Hosts: []*facts.Host{h}})...)
		case c.Foreign(h):
			refused = append(refused, refuseHost(name, "foreign-host", "the host belongs to another cluster", "install its operating system afresh, or take it out of the inventory"))
		case h.Standing() == facts.Joined && c.NodeOf(h) == nil:
			refused = append(refused, refuseHost(name, "node-name", "the host is set up as a node, but the cluster has no Node named "+h.Kubelet.NodeName,
				fmt.Sprintf("to build it afresh, as after a scale-up that failed: okdup nodes remove %s, and then okdup nodes add %[1]s", name)))
		case h.Standing() == facts.Joined:
		default:
			if message, fix := refuse(c, h); message != "" {
				refused = append(refused, refuseHost(name, "node-name", message, fix))
			}
			hosts = append(hosts, h)
		}
	}
	return hosts, refused
}

// joining is what adding and replacing share.
func joining(c *facts.Cluster, r Request, kind journal.Kind, standing facts.Standing, hosts []*facts.Host) *Operation {
	t := target.Present(c)
	t.Goal, t.Build = joined{newcomers: toSet(namesOf(hosts))}, c.Only(steps.Masters).OldestBuild()
	t.Packages = release.PackagePattern(t.Build)
	blueprints := blueprintsOf(t.On(c), hosts)
	var planned []*facts.Host
	for _, blueprint := range blueprints {
		planned = append(planned, blueprint.Hosts...)
	}
	op := onNodes(t.On(c.Admit(planned)), r, kind, namesOf(hosts))
	op.Questions.Newcomers = blueprints
	op.Stages = fixed([]steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.OnCluster(steps.Prepare, steps.CreateGroups(planned)),
		steps.JoinTurn(op.Chosen, standing),
	})
	op.Gate = []checks.Check{checks.GroupsOf(hosts)}
	op.Checks = append(op.Checks, checks.Joining)
	op.Prove = func(in checks.Input) []checks.Result { return in.Verify([]checks.Aspect{checks.NodesWork(in.Release)}) }
	return op
}

// blueprintsOf leaves out a host whose group is not defined, which the checks refuse.
func blueprintsOf(v *target.View, hosts []*facts.Host) (blueprints []facts.Blueprint) {
	for _, group := range v.Groups() {
		members := slices.DeleteFunc(slices.Clone(hosts), func(h *facts.Host) bool { return h.Group != group.Name })
		data := group.Data
		if live, exists := v.API.ConfigMaps[group.Name]; exists {
			data = live.Data
		}
		config, err := yamledit.Parse([]byte(data[nodegroup.NodeConfigKey]))
		if len(members) == 0 || err != nil {
			continue
		}
		for i, h := range members {
			members[i] = h.AsPlanned(config)
		}
		blueprints = append(blueprints, facts.Blueprint{
			Hosts: members, Config: data[nodegroup.NodeConfigKey], Model: modelFor(v.Cluster, members[0]), Images: imagesOf(v, config),
		})
	}
	return blueprints
}

// modelFor picks the present node that is most like a new one.
func modelFor(c *facts.Cluster, h *facts.Host) *facts.Host {
	likeness := func(other *facts.Host) (score int) {
		// Each counts for more than all that follow it.
		for _, shared := range []bool{other.NodeConverted(), other.CRIO() == h.CRIO(), !c.NodeDown(other), other.Group == h.Group, other.Worker()} {
			score *= 2
			if shared {
				score++
			}
		}
		return score
	}
	return slices.MaxFunc(c.Nodes(), func(a, b *facts.Host) int { return cmp.Compare(likeness(a), likeness(b)) })
}

// imagesOf lists the image that every pod starts with, and those of the sync and network pods.
func imagesOf(v *target.View, config *yamledit.Document) []string {
	pod := strings.NewReplacer("${component}", "pod", "${version}", "v"+release.VersionOf(v.Build))
	images := []string{pod.Replace(config.Text(yamledit.At("imageConfig.format")))}
	for _, set := range v.NodeSets() {
		images = append(images, set.Spec.Template.Spec.Image())
	}
	slices.Sort(images)
	return slices.DeleteFunc(slices.Compact(images), func(image string) bool { return strings.TrimSpace(image) == "" })
}

// joined is the Goal of hosts that join.
type joined struct {
	target.Stay
	newcomers map[string]bool
}

// A newcomer's Node is proven before its standing changes. Another host may only look like a node.
func (g joined) NodeArrived(v *target.View, h *facts.Host) bool {
	return h.Standing() == facts.Joined && (g.newcomers[h.Name] || v.NodeOf(h) != nil)
}

func (joined) AsFound(_ *target.View, h *facts.Host) bool { return !h.Arriving() }
