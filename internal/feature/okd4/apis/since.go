package apis

import (
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// lateReplacements are those that 4.1 did not serve yet, with N of the first 4.N that does.
var lateReplacements = []struct {
	apiVersion, kinds string
	minor             int
}{
	{"coordination.k8s.io/v1", "Lease", 2},
	{"scheduling.k8s.io/v1", "PriorityClass", 2},
	{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 3},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", 3},
	{"storage.k8s.io/v1", "CSINode", 4},
	{"storage.k8s.io/v1", "CSIDriver", 6},
	{"networking.k8s.io/v1", "Ingress IngressClass", 6},
	{"certificates.k8s.io/v1", "CertificateSigningRequest", 6},
	{"events.k8s.io/v1", "Event", 6},
	{"node.k8s.io/v1", "RuntimeClass", 7},
	{"batch/v1", "CronJob", 8},
	{"discovery.k8s.io/v1", "EndpointSlice", 8},
	{"policy/v1", "PodDisruptionBudget", 8},
	{"policy/v1", "Eviction", 9},
	{"autoscaling/v2", "HorizontalPodAutoscaler", 10},
	{"storage.k8s.io/v1", "CSIStorageCapacity", 11},
	{"flowcontrol.apiserver.k8s.io/v1beta3", flowKinds, 13},
	{"authentication.k8s.io/v1", "SelfSubjectReview", 15},
	{"flowcontrol.apiserver.k8s.io/v1", flowKinds, 16},
	{"admissionregistration.k8s.io/v1", policyKinds, 17},
	{"resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", 21},
	{"storage.k8s.io/v1", "VolumeAttributesClass", 21},
	{"storagemigration.k8s.io/v1beta1", "StorageVersionMigration", 22},
}

// replacementSince is the first release that serves the replacement.
func (r Removal) replacementSince() release.Release {
	for _, late := range lateReplacements {
		for kind := range strings.FieldsSeq(late.kinds) {
			if late.apiVersion == r.Replacement && kind == r.Kind {
				return release.Four(late.minor)
			}
		}
	}
	return release.First
}

// laterAdvice is for a target that still serves the API, and may not yet serve its replacement.
func (r Removal) laterAdvice(target release.Release) string {
	if since := r.replacementSince(); since > target {
		return "once on " + since.String() + ", the first release that serves it, " + r.Advice()
	}
	return "before that update, " + r.Advice()
}
