package facts

import (
	"cmp"

	"github.com/okdup/okdup/internal/kube"
)

// DisruptionDomain is a disruption domain: something spread over several nodes, such as etcd, a zone or the pods of a budget.
// At most Spare of its parts may be out of service at once.
type DisruptionDomain struct {
	Name  string
	Spare int
	// Fragile shares have no part to spare once a node of theirs has failed.
	Fragile bool
}

// Claims is how many parts of each DisruptionDomain go out of service with a node.
type Claims map[*DisruptionDomain]int

// DisruptionDomains holds all the disruption domains of a cluster.
type DisruptionDomains struct {
	cluster       *Cluster
	etcd, gluster *DisruptionDomain
	zones         map[string]*DisruptionDomain
	// budgets is keyed by namespace.
	budgets map[string][]budgetShare
	addOns  []addOnShare
}

type budgetShare struct {
	*DisruptionDomain
	*kube.DisruptionBudget
}

type addOnShare struct {
	AddOn
	nodes, pods *DisruptionDomain
}

// DisruptionDomains finds the cluster's disruption domains. What each can spare follows from what is in service now.
func (c *Cluster) DisruptionDomains() *DisruptionDomains {
	s := &DisruptionDomains{
		cluster: c, zones: map[string]*DisruptionDomain{}, budgets: map[string][]budgetShare{},
		// A turn may reboot the host or stop its Docker, and two members down can cost etcd its quorum.
		etcd: &DisruptionDomain{Name: "etcd", Spare: 1, Fragile: true}, gluster: &DisruptionDomain{Name: "GlusterFS", Spare: 1, Fragile: true},
	}
	if c.API == nil {
		return s
	}
	for _, h := range c.Hosts {
		node := c.NodeOf(h)
		if h.Worker() && node != nil && c.InService(node) && zoneOf(node) != "" {
			name := zoneOf(node)
			s.zones[name] = cmp.Or(s.zones[name], &DisruptionDomain{Name: "zone " + name, Spare: -1})
			s.zones[name].Spare++
		}
	}
	for i := range c.API.Budgets {
		budget := &c.API.Budgets[i]
		share := &DisruptionDomain{Name: "budget " + budget.Metadata.ID(), Spare: budget.Status.DisruptionsAllowed}
		s.budgets[budget.Metadata.Namespace] = append(s.budgets[budget.Metadata.Namespace], budgetShare{share, budget})
	}
	for _, addOn := range c.DeployedAddOns() {
		if addOn.Kind == Console || addOn.Spec.Replicas <= 0 {
			continue
		}
		name := addOn.Kind + " " + addOn.Metadata.ID()
		s.addOns = append(s.addOns, addOnShare{
			AddOn: addOn,
			nodes: &DisruptionDomain{Name: name, Spare: c.eligibleNodes(addOn) - 1},
			pods:  &DisruptionDomain{Name: name, Spare: addOn.Spec.Replicas - 1},
		})
	}
	return s
}

// zoneOf takes the cloud provider's labels, or else those that OpenShift's scheduler policy spreads by.
func zoneOf(node *kube.Node) string {
	for _, prefix := range []string{"failure-domain.beta.kubernetes.io/", ""} {
		region, zone := node.Metadata.Labels[prefix+"region"], node.Metadata.Labels[prefix+"zone"]
		if zone != "" && region != "" {
			return region + "/" + zone
		} else if zone != "" {
			return zone
		}
	}
	return ""
}

// FollowPods reports whether a node's claims change as pods move.
func (s *DisruptionDomains) FollowPods() bool { return len(s.budgets)+len(s.addOns) > 0 }

// Of is a host's claims, with its pods as they were last read.
func (s *DisruptionDomains) Of(h *Host) Claims {
	if s.cluster.NodeOf(h) == nil {
		return s.With(h, nil)
	}
	return s.With(h, s.cluster.API.Placement.PodsOn(h.Kubelet.NodeName))
}

// With is a host's claims if it has these pods.
func (s *DisruptionDomains) With(h *Host, pods []*kube.Pod) Claims {
	claims := Claims{}
	if h.Etcd {
		claims[s.etcd] = 1
	}
	if s.cluster.Storage(h) {
		claims[s.gluster] = 1
	}
	node := s.cluster.NodeOf(h)
	if node == nil {
		return claims
	}
	if zone := s.zones[zoneOf(node)]; zone != nil && s.cluster.InService(node) {
		claims[zone] = 1
	}
	for _, addOn := range s.addOns {
		if addOn.Spec.Template.Spec.Allows(node) && s.cluster.InService(node) {
			claims[addOn.nodes] = 1
		}
	}
	for _, pod := range pods {
		for _, budget := range s.budgets[pod.Metadata.Namespace] {
			if budget.Covers(pod) {
				claims[budget.DisruptionDomain]++
			}
		}
		for _, addOn := range s.addOns {
			if addOn.Owns(pod) {
				claims[addOn.pods]++
			}
		}
	}
	return claims
}
