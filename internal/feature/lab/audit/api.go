package audit

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func healthy(pod apiserver.Object) bool { return pod.Ready() && !pod.Terminating() }

// checkBudgets counts for itself, whatever a budget's status said, when an administrator removes a healthy pod.
func (w *Watcher) checkBudgets(e apiserver.Event) {
	before := e.Old
	if before == nil && e.Type == apiserver.Deleted {
		before = e.Object
	}
	if e.Verb != "delete" && e.Verb != "evict" || !healthy(before) || !slices.Contains(e.User.Groups, "system:cluster-admins") {
		return
	}
	for _, budget := range w.Store.List(apiserver.DisruptionBudgets, before.Namespace()) {
		var spec struct {
			Selector                     *metav1.LabelSelector
			MinAvailable, MaxUnavailable *intstr.IntOrString
		}
		if budget.Map("spec").Decode(&spec) != nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
		if err != nil || selector.Empty() || !selector.Matches(before.LabelSet()) {
			continue
		}
		left := 0
		for _, pod := range w.Store.List(apiserver.Pods, before.Namespace()) {
			if selector.Matches(pod.LabelSet()) && healthy(pod) {
				left++
			}
		}
		needed := budget.Int("status", "desiredHealthy")
		if spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.Int {
			needed = spec.MinAvailable.IntValue()
		}
		if left < needed {
			w.Log.Record(BudgetBroken, "", "removing pod %s left budget %s with %d of the %d healthy pods that it needs", before.Key(), budget.Name(), left, needed)
		}
	}
}

// checkCertificate notices the approval of anything but a certificate for one of the cluster's nodes.
func (w *Watcher) checkCertificate(e apiserver.Event) {
	var spec struct{ Request []byte }
	if e.Object.Condition("Approved") == nil || e.Object.Map("spec").Decode(&spec) != nil {
		return
	}
	request, err := pki.ParseRequest(spec.Request)
	if err != nil {
		return
	}
	node, forNode := strings.CutPrefix(request.Subject.CommonName, "system:node:")
	if !forNode || !w.isNode(node) || !slices.Equal(request.Subject.Organization, []string{"system:nodes"}) {
		w.Log.Record(StrangerCertified, "", "request %s for %s was approved, which is not one of the cluster's nodes", e.Object.Name(), request.Subject)
	}
}
