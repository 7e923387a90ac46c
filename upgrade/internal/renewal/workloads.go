package renewal

import (
	"crypto/x509"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file finds the pods that hold an old certificate in memory.

// platformNamespaces have only the cluster's own workloads.
var platformNamespaces = []string{
	"openshift-web-console", "openshift-console", "openshift-metrics-server", "openshift-monitoring",
	facts.CatalogAPI.Namespace, facts.AnsibleBroker.Namespace, facts.TemplateBroker.Namespace,
}

// pickWorkloads also takes the lineages that earlier runs of the operation have changed, since those may have had no API.
func (p *Plan) pickWorkloads(earlier map[*Lineage]*x509.Certificate) {
	if p.cluster.API == nil {
		return
	}
	changed, since, etcdLogin := p.changedSecrets(earlier)
	addOns := p.cluster.DeployedAddOns()
	var left []string
	for i := range p.cluster.API.Pods {
		pod := &p.cluster.API.Pods[i]
		if pod.Finished() || pod.Deploys() || pod.Spec.NodeName == "" {
			continue
		}
		own := slices.Contains(platformNamespaces, pod.Metadata.Namespace) || slices.ContainsFunc(addOns, func(a facts.AddOn) bool { return a.Owns(pod) })
		stale := own && (p.NewCA || etcdLogin && pod.BelongsTo(facts.CatalogAPI))
		created, _ := time.Parse(time.RFC3339, pod.Metadata.CreationTimestamp) // the API sets it
		for _, volume := range pod.Spec.Volumes {
			secret := kube.Secrets.Ref(pod.Metadata.Namespace, volume.Secret.SecretName)
			// The controllers replace a Service's certificate that has ended, and restart nothing.
			stale = stale || changed[secret] || own && created.Before(since[secret])
		}
		switch workload := pod.Workload(); {
		case !stale:
		case !own || !p.replaceable(pod):
			left = append(left, workload.String())
		case !slices.Contains(p.Workloads, workload):
			p.Workloads = append(p.Workloads, workload)
		}
	}
	p.Workloads = slices.DeleteFunc(p.Workloads, func(w kube.WorkloadName) bool { return slices.Contains(left, w.String()) })
	p.reportLeft(left)
}

// changedSecrets also has when the leaf in each Secret was signed, and whether a master's own certificates change.
func (p *Plan) changedSecrets(earlier map[*Lineage]*x509.Certificate) (changed map[kube.Ref]bool, since map[kube.Ref]time.Time, ofMasters bool) {
	changed, since = map[kube.Ref]bool{}, map[kube.Ref]time.Time{}
	for _, lineage := range p.Lineages {
		p.NewCA = p.NewCA || lineage.Newest.IsCA && earlier[lineage] != nil
		for _, c := range lineage.Copies {
			successor := p.successors[lineage]
			changes := earlier[lineage] != nil || successor != nil && !c.Equal(successor)
			ofMasters = ofMasters || changes && c.Reader == facts.MasterService
			if c.Host == nil && !c.IsCA && !c.misplaced && lineage.Signer != nil {
				changed[c.Object], since[c.Object] = changed[c.Object] || changes, c.NotBefore
			}
		}
	}
	return changed, since, ofMasters
}

// replaceable reports whether deleting a pod loses nothing, and another can take its place.
func (p *Plan) replaceable(pod *kube.Pod) bool {
	node, owner := p.cluster.API.Node(pod.Spec.NodeName), pod.Controller().Kind
	if node == nil || !facts.Reports(node) || node.Spec.Unschedulable && owner != kube.DaemonSets.Kind {
		return false
	}
	return owner != "" && owner != "Job" && len(pod.Spec.EmptyDirs()) == 0
}

func (p *Plan) reportLeft(workloads []string) {
	if len(workloads) == 0 {
		return
	}
	slices.Sort(workloads)
	p.Findings = append(p.Findings, diag.Finding{
		Check: "certificate-readers", Severity: diag.Warning,
		Message: "these may go on with an old certificate, and okdup does not restart them, since they are yours, have an emptyDir, or are on a node out of service:\n" +
			strings.Join(slices.Compact(workloads), "\n"),
		Fix: "afterwards, delete their pods; to keep an emptyDir, stop the pod's container on its node instead",
	})
}
