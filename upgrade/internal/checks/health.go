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
)

// Health judges a cluster in service, at any release. A host that a live run has in hand may be down.
func Health(g *facts.Glance, now time.Time) diag.Findings {
	j := &healthJudge{judge: &judge{Input: Input{Cluster: g.Cluster, Now: now}}, glance: g}
	for _, h := range g.Unread {
		if !g.InHand(h) {
			j.readable(h)
		}
	}
	for _, h := range g.Hosts {
		if j.certificates(h); !g.InHand(h) {
			j.controlPlane(h)
			j.node(h)
		}
	}
	if j.API == nil && slices.ContainsFunc(g.Masters(), func(h *facts.Host) bool { return h.ControlPlane.APIErr == nil && !g.InHand(h) }) {
		j.apiUnread("the API says that it is ready, and cannot be read", "read the API's log on the masters")
	}
	j.requests()
	j.strays()
	damage, _ := errors.AsType[diag.Findings](g.JournalErr)
	return append(j.findings, damage...)
}

type healthJudge struct {
	*judge
	glance *facts.Glance
}

func (j *healthJudge) controlPlane(h *facts.Host) {
	if h.Etcd && h.Member.Err != nil {
		j.refuse("etcd-health", h, "the etcd member is not healthy: "+h.Member.Err.Error(), "read its log on the host")
	}
	if !h.Master {
		return
	}
	if err := h.ControlPlane.APIErr; err != nil && !j.lockedOutOf(h) {
		j.refuse("master-health", h, "the API is not ready: "+err.Error(), "read its log on the host")
	}
	if unit := h.Units[h.ControllersUnit()]; unit.Loaded() && !unit.Running() {
		j.refuse("master-health", h, h.ControllersUnit()+" does not run", "read its log with: journalctl -u "+h.ControllersUnit())
	} else if !unit.Loaded() && j.API != nil {
		if err := facts.StaticPodReady(j.API.Placement.PodsOn(h.Kubelet.NodeName), "controllers"); err != nil {
			j.refuse("master-health", h, "the controllers are not ready: "+err.Error(), "read their log with: master-logs controllers controllers")
		}
	}
}

func (j *healthJudge) node(h *facts.Host) {
	if j.glance.Unsettled(h) {
		j.refuse("part-way", h, "a run stopped in the middle of this host's turn", "go on with: okdup apply")
	}
	if j.Journal.Failed(h.Name) {
		j.refuse("turn-failed", h, "the last run failed on this host, and put it back in service as it was",
			"read why in that run's log and mend the cause; then run it again, or put the inventory back as it was and apply")
	}
	if !h.Node {
		return
	}
	readLog := "read its log with: journalctl -u " + h.NodeUnit()
	switch node := j.NodeOf(h); {
	case !h.Units[h.NodeUnit()].Running() && (node == nil || !node.Ready() || !j.glance.AtWork()): // a run may have started it since
		j.refuse("node-ready", h, h.NodeUnit()+" does not run", readLog)
	case j.API == nil:
	case node == nil:
		j.refuse("node-ready", h, "the API has no Node named "+h.Kubelet.NodeName, readLog)
	case !node.Ready():
		j.refuse("node-ready", h, "the node is not Ready: "+node.Status.Conditions.Get("Ready").Message, readLog)
	case node.Spec.Unschedulable && h.Worker() && !j.glance.AtWork():
		j.warn("cordoned", h, "the node is cordoned", "when its maintenance is over: oc adm uncordon NODE")
	}
	if j.API == nil || h.Follows() == "" || j.glance.Unsettled(h) {
		return
	}
	if followed, exists := j.API.ConfigMaps[h.Follows()]; !exists {
		j.refuse("node-group-missing", h, fmt.Sprintf("the node follows the ConfigMap %s, which does not exist", h.Follows()), "let 'okdup plan' and 'okdup apply' give it its group's")
	} else if keys := h.Differences(followed); len(keys) > 0 && !j.glance.AtWork() {
		j.warn("node-drift", h, fmt.Sprintf("the node's file differs from its ConfigMap, %s, in %s", h.Follows(), few(keys)),
			"see it with 'okdup diff'; after an edit of the ConfigMap, the sync pod takes up to three minutes")
	}
}

func (j *healthJudge) certificates(h *facts.Host) {
	for _, certificate := range j.glance.CertificatesOf(h) {
		day, fix := certificate.End.UTC().Format(time.DateOnly), "renew it with openshift-ansible's redeploy playbooks"
		if certificate.Rotated {
			fix = "approve the node's request for the next one: okdup approve"
		} else if certificate.Public {
			fix = "replace it"
		}
		if certificate.End.Before(j.Now) {
			j.refuse("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s", certificate.Path, day), fix)
		} else if j.endsSoon(certificate.End) {
			j.warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s ends on %s", certificate.Path, day), fix)
		}
	}
}

func (j *healthJudge) requests() {
	// A run answers those of the nodes that it converts.
	if pending := j.glance.Pending(); len(pending) > 0 && !j.glance.AtWork() {
		j.warn("pending-requests", nil, "nobody has answered these certificate requests: "+few(requestNames(pending)), "approve the nodes' own renewals with: okdup approve")
	}
}

func requestNames(requests []kube.SigningRequest) (names []string) {
	for _, request := range requests {
		names = append(names, request.Metadata.Name)
	}
	return names
}

// strays finds what is out of step, unless an operation is there to explain it.
func (j *healthJudge) strays() {
	if names := j.glance.Unmanaged(); len(names) > 0 {
		j.warn("unlisted-nodes", nil, "no host of the inventory is known to be one of these Nodes: "+few(names), "add them to [nodes], or delete the Nodes whose hosts are gone")
	}
	if j.Journal.Operation() != "" {
		return
	}
	if builds := j.Builds(); len(builds) > 1 {
		j.warn("mixed-builds", nil, "the nodes have different builds: "+few(slices.Sorted(maps.Keys(builds))), "see what they can move to with: okdup updates")
	}
}
