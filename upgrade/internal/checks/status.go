package checks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// InService judges a cluster in service, at any release. A host that a live run has in hand may be down.
// resume is the command that goes on with what is open.
func InService(g *facts.Quick, v *target.View, resume string, now time.Time) diag.Findings {
	c := &serviceChecker{Checker: &Checker{Input: Input{View: v, Now: now}}, quick: g, resume: resume}
	for _, h := range g.Unread {
		if !c.inLiveRun(h) {
			c.readable(h)
		}
	}
	for _, h := range g.Hosts {
		c.certificates(h)
		if !c.inLiveRun(h) {
			c.controlPlane(h)
			c.node(h)
		}
	}
	if c.API == nil && slices.ContainsFunc(g.Masters(), func(h *facts.Host) bool { return h.ControlPlane.APIErr == nil && !c.inLiveRun(h) }) {
		c.apiUnread("the API says that it is ready, and cannot be read", "read the API's log on the masters")
	}
	probesInService(c.Checker)
	c.emptyEtcd()
	c.requests()
	c.oddHosts()
	c.outside()
	damage, _ := errors.AsType[diag.Findings](g.JournalErr)
	return append(c.findings, damage...)
}

type serviceChecker struct {
	*Checker
	quick  *facts.Quick
	resume string
}

func (c *serviceChecker) controlPlane(h *facts.Host) {
	if h.Etcd && h.Member.Err != nil {
		c.Refuse("etcd-health", h, "the etcd member is not healthy: "+h.Member.Err.Error(), c.etcdRemedy(h))
	}
	if !h.Master {
		return
	}
	if err := h.ControlPlane.APIErr; err != nil && !c.LockedOutOf(h) {
		c.Refuse("master-health", h, "the API is not ready: "+err.Error(), c.apiRemedy("read its log on the host"))
	}
	if unit := h.Units[h.ControllersUnit()]; unit.Loaded() && !unit.Running() {
		c.Refuse("master-health", h, h.ControllersUnit()+" does not run", "read its log with: journalctl -u "+h.ControllersUnit())
	} else if !unit.Loaded() && c.API != nil {
		if err := facts.StaticPodReady(c.API.Placement.PodsOn(h.Kubelet.NodeName), "controllers"); err != nil {
			c.Refuse("master-health", h, "the controllers are not ready: "+err.Error(), "read their log with: master-logs controllers controllers")
		}
	}
}

// emptyEtcd finds the members that have lost their data, and have founded a new cluster.
func (c *serviceChecker) emptyEtcd() {
	if !c.EtcdBeganAfresh() {
		return
	}
	fix := "if so: okdup restore BACKUP"
	if len(c.Survivors()) > 0 {
		fix = "if so: okdup restore --from-member"
	}
	c.Refuse("etcd-data", nil, "the API has no node groups at all, as if etcd had started afresh without its data", fix)
}

func (c *serviceChecker) node(h *facts.Host) {
	if Unsettled(c.View, h) {
		c.Refuse("part-way", h, "a run stopped in the middle of this host's turn", "go on with: "+c.resume)
	}
	if c.Journal.Failed(h.Name) {
		c.Refuse("turn-failed", h, "the last run failed on this host, and put it back in service as it was",
			"read why in that run's log and mend the cause; then run it again, or put the inventory back as it was and apply")
	}
	if !h.Node {
		return
	}
	readLog := "read its log with: journalctl -u " + h.NodeUnit()
	switch node := c.NodeOf(h); {
	case !h.Units[h.NodeUnit()].Running() && (node == nil || !node.Ready() || !c.quick.AtWork()): // a run may have started it since
		c.Refuse("node-ready", h, h.NodeUnit()+" does not run", readLog)
	case c.API == nil:
	case node == nil:
		c.Refuse("node-ready", h, "the API has no Node named "+h.Kubelet.NodeName, readLog)
	case !node.Ready():
		c.Refuse("node-ready", h, "the node is not Ready: "+node.Status.Conditions.Get("Ready").Message, readLog)
	case node.Spec.Unschedulable && h.Worker() && !c.quick.AtWork():
		c.Warn("cordoned", h, "the node is cordoned", "when its maintenance is over: oc adm uncordon NODE")
	}
	if c.API == nil || h.ConfigMapName() == "" || Unsettled(c.View, h) {
		return
	}
	if followed, exists := c.API.ConfigMaps[h.ConfigMapName()]; !exists {
		c.Refuse("node-group-missing", h, fmt.Sprintf("the node follows the ConfigMap %s, which does not exist", h.ConfigMapName()), "let 'okdup plan' and 'okdup apply' give it its group's")
	} else if keys := h.Differences(followed); len(keys) > 0 && !c.quick.AtWork() {
		c.Warn("node-drift", h, fmt.Sprintf("the node's file differs from its ConfigMap, %s, in %s", h.ConfigMapName(), Few(keys)),
			"see it with 'okdup diff'; after an edit of the ConfigMap, the sync pod takes up to three minutes")
	}
}

func (c *serviceChecker) certificates(h *facts.Host) {
	for _, certificate := range c.quick.CertificatesOf(h) {
		day, fix := certificate.End.UTC().Format(time.DateOnly), renewalOf(certificate)
		if certificate.Rotated && certificate.End.After(c.Now) {
			fix = "approve the node's request for the next one: okdup approve"
		} else if certificate.Public {
			fix = "replace it"
		}
		if certificate.End.Before(c.Now) {
			c.Refuse("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s", certificate.Path, day), fix)
		} else if c.EndsSoon(certificate.End) {
			c.Warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s ends on %s", certificate.Path, day), fix)
		}
	}
}

func (c *serviceChecker) requests() {
	// A run approves the requests of the nodes that it converts.
	if pending := c.quick.Pending(); len(pending) > 0 && !c.quick.AtWork() {
		c.Warn("pending-requests", nil, "nobody has answered these certificate requests: "+Few(requestNames(pending)), "approve the nodes' own renewals with: okdup approve")
	}
}

func requestNames(requests []kube.SigningRequest) (names []string) {
	for _, request := range requests {
		names = append(names, request.Metadata.Name)
	}
	return names
}

// outside is silent while a run is at work, which may be adding or removing those hosts.
func (c *serviceChecker) outside() {
	if c.quick.AtWork() {
		return
	}
	outsiders(c.Checker)
	for _, h := range c.Outside {
		if Lost(c.Cluster, h) {
			c.Refuse("node-ready", h, "the host's machine is lost", "rebuild it: okdup nodes replace "+h.Name)
		}
	}
}

// oddHosts finds the hosts that differ from the others, unless an open operation explains that.
func (c *serviceChecker) oddHosts() {
	if names := c.quick.Unmanaged(); len(names) > 0 {
		c.Warn("unlisted-nodes", nil, "no host of the inventory is known to be one of these Nodes: "+Few(names), "add them to [nodes], or delete the Nodes whose hosts are gone")
	}
	if c.Journal.Open() {
		return
	}
	if builds := c.Builds(); len(builds) > 1 {
		c.Warn("mixed-builds", nil, "the nodes have different builds: "+Few(slices.Sorted(maps.Keys(builds))), "see what they can move to with: okdup updates")
	}
}

// Unsettled reports whether a run has begun with the host and not finished.
func Unsettled(v *target.View, h *facts.Host) bool { return v.PartWay(h) || h.Readable() && h.Moving() }

// inLiveRun reports whether a live run is at work on the host, which may be down for that reason.
func (c *serviceChecker) inLiveRun(h *facts.Host) bool {
	return c.quick.AtWork() && (Unsettled(c.View, h) || c.Journal.Rollback() != nil)
}
