package apis

import (
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// row is the kinds that one release removes from one apiVersion.
type row struct {
	apiVersion, kinds string
	// minor is N of the first 4.N without them. It does not always follow from the version of Kubernetes.
	minor       int
	replacement string
	// changes is empty where a new apiVersion is all that is needed.
	changes string
}

const (
	selectorChanges = "spec.selector is required and cannot be changed"
	rolloutChanges  = selectorChanges + "; spec.rollbackTo and spec.templateGeneration are gone; the defaults of a rollout differ"
	ingressChanges  = "spec.backend becomes defaultBackend; serviceName and servicePort become service.name and service.port; pathType is required"
	alphaChanges    = "an alpha API may differ in any field"
	flowKinds       = "FlowSchema PriorityLevelConfiguration"
	sharesChanges   = "assuredConcurrencyShares becomes nominalConcurrencyShares"
	rbacKinds       = "Role RoleBinding ClusterRole ClusterRoleBinding"
	policyKinds     = "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"
)

// kubernetesRows follows Kubernetes' deprecation guide and the lifecycle tags of k8s.io/api.
var kubernetesRows = []row{
	// Gone before OKD 4, and still found in files from the early days of 3.x.
	{"extensions/v1beta1", "Job", 1, "batch/v1", "spec.autoSelector gives way to spec.manualSelector"},
	{"extensions/v1beta1", "HorizontalPodAutoscaler", 1, "autoscaling/v1", "scaleRef becomes scaleTargetRef, and cpuUtilization becomes targetCPUUtilizationPercentage"},

	// Kubernetes 1.16 removed these, but 4.3 turned them on again.
	{"extensions/v1beta1", "Deployment DaemonSet ReplicaSet", 4, "apps/v1", rolloutChanges},
	{"apps/v1beta1", "Deployment ReplicaSet", 4, "apps/v1", selectorChanges + "; spec.rollbackTo is gone; the defaults of a rollout differ"},
	{"apps/v1beta1", "StatefulSet", 4, "apps/v1", selectorChanges + "; the default updateStrategy is RollingUpdate, not OnDelete"},
	{"apps/v1beta2", "Deployment StatefulSet DaemonSet ReplicaSet", 4, "apps/v1", selectorChanges},
	{"apps/v1beta1", "ControllerRevision", 4, "apps/v1", ""},
	{"apps/v1beta2", "ControllerRevision", 4, "apps/v1", ""},
	{"extensions/v1beta1", "NetworkPolicy", 4, "networking.k8s.io/v1", ""},
	{"extensions/v1beta1", "PodSecurityPolicy", 4, "policy/v1beta1", ""},
	{"scheduling.k8s.io/v1alpha1", "PriorityClass", 4, "scheduling.k8s.io/v1", alphaChanges},

	{"settings.k8s.io/v1alpha1", "PodPreset", 7, "", "put its variables and volumes into the pods' own templates"},
	{"batch/v2alpha1", "CronJob", 8, "batch/v1", ""},

	{"extensions/v1beta1", "Ingress", 9, "networking.k8s.io/v1", ingressChanges},
	{"networking.k8s.io/v1beta1", "Ingress", 9, "networking.k8s.io/v1", ingressChanges},
	{"networking.k8s.io/v1beta1", "IngressClass", 9, "networking.k8s.io/v1", ""},
	{"admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 9, "admissionregistration.k8s.io/v1",
		"sideEffects and admissionReviewVersions are required; the default failurePolicy is Fail"},
	{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 9, "apiextensions.k8s.io/v1", "spec.scope is required, and so is a structural schema in each of spec.versions"},
	{"apiregistration.k8s.io/v1beta1", "APIService", 9, "apiregistration.k8s.io/v1", ""},
	{"authentication.k8s.io/v1beta1", "TokenReview", 9, "authentication.k8s.io/v1", ""},
	{"authorization.k8s.io/v1beta1", "SubjectAccessReview LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview", 9, "authorization.k8s.io/v1", "spec.group becomes spec.groups"},
	{"certificates.k8s.io/v1beta1", "CertificateSigningRequest", 9, "certificates.k8s.io/v1", "spec.signerName and spec.usages are required"},
	{"coordination.k8s.io/v1beta1", "Lease", 9, "coordination.k8s.io/v1", ""},
	{"rbac.authorization.k8s.io/v1beta1", rbacKinds, 9, "rbac.authorization.k8s.io/v1", ""},
	{"rbac.authorization.k8s.io/v1alpha1", rbacKinds, 9, "rbac.authorization.k8s.io/v1", ""},
	{"scheduling.k8s.io/v1beta1", "PriorityClass", 9, "scheduling.k8s.io/v1", ""},
	{"storage.k8s.io/v1beta1", "StorageClass VolumeAttachment CSINode CSIDriver", 9, "storage.k8s.io/v1", ""},

	{"audit.k8s.io/v1alpha1", "Policy Event", 11, "audit.k8s.io/v1", ""},
	{"audit.k8s.io/v1beta1", "Policy Event", 11, "audit.k8s.io/v1", ""},
	{"storage.k8s.io/v1alpha1", "VolumeAttachment CSIStorageCapacity", 11, "storage.k8s.io/v1", alphaChanges},

	{"batch/v1beta1", "CronJob", 12, "batch/v1", ""},
	{"discovery.k8s.io/v1beta1", "EndpointSlice", 12, "discovery.k8s.io/v1", "an endpoint's topology becomes nodeName and zone"},
	{"events.k8s.io/v1beta1", "Event", 12, "events.k8s.io/v1", "several fields are renamed, and more are required"},
	{"autoscaling/v2beta1", "HorizontalPodAutoscaler", 12, "autoscaling/v2", "each metric's target moves under the field target"},
	{"policy/v1beta1", "PodDisruptionBudget", 12, "policy/v1", "an empty selector means every pod of the namespace, where it meant none"},
	{"policy/v1beta1", "Eviction", 12, "policy/v1", ""},
	{"policy/v1beta1", "PodSecurityPolicy", 12, "", "use Pod Security Admission or SecurityContextConstraints"},
	{"node.k8s.io/v1beta1", "RuntimeClass", 12, "node.k8s.io/v1", ""},

	{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 13, "autoscaling/v2", "check each metric's target"},
	{"flowcontrol.apiserver.k8s.io/v1beta1", flowKinds, 13, "flowcontrol.apiserver.k8s.io/v1beta3", sharesChanges},
	{"storage.k8s.io/v1beta1", "CSIStorageCapacity", 14, "storage.k8s.io/v1", ""},
	{"flowcontrol.apiserver.k8s.io/v1beta2", flowKinds, 16, "flowcontrol.apiserver.k8s.io/v1", sharesChanges},
	{"flowcontrol.apiserver.k8s.io/v1beta3", flowKinds, 19, "flowcontrol.apiserver.k8s.io/v1", "a nominalConcurrencyShares of 0 stays 0"},
	{"admissionregistration.k8s.io/v1alpha1", policyKinds, 19, "admissionregistration.k8s.io/v1", alphaChanges},
	{"authentication.k8s.io/v1alpha1", "SelfSubjectReview", 19, "authentication.k8s.io/v1", alphaChanges},
	{"authentication.k8s.io/v1beta1", "SelfSubjectReview", 20, "authentication.k8s.io/v1", ""},
	// One release before Kubernetes did.
	{"admissionregistration.k8s.io/v1beta1", policyKinds, 20, "admissionregistration.k8s.io/v1", ""},
	{"resource.k8s.io/v1alpha3", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", 21, "resource.k8s.io/v1", alphaChanges},
	{"storage.k8s.io/v1alpha1", "VolumeAttributesClass", 22, "storage.k8s.io/v1", alphaChanges},
	{"storagemigration.k8s.io/v1alpha1", "StorageVersionMigration", 22, "storagemigration.k8s.io/v1beta1", alphaChanges},
}

// legacyMinor is the release whose oc stopped adding the group. No server of OKD 4 takes these kinds without it.
const legacyMinor = 11

// legacyKinds lists, by the first word of their group, the kinds that 3.x also served as plain v1.
var legacyKinds = map[string]string{
	"apps": "DeploymentConfig DeploymentConfigRollback DeploymentLog DeploymentRequest",
	"authorization": rbacKinds + " RoleBindingRestriction SubjectRulesReview SelfSubjectRulesReview ResourceAccessReview " +
		"LocalResourceAccessReview SubjectAccessReview LocalSubjectAccessReview",
	"build":    "Build BuildConfig BuildLog BuildRequest BinaryBuildRequestOptions",
	"image":    "Image ImageSignature ImageStream ImageStreamImage ImageStreamImport ImageStreamMapping ImageStreamTag",
	"network":  "ClusterNetwork EgressNetworkPolicy HostSubnet NetNamespace",
	"oauth":    "OAuthAccessToken OAuthAuthorizeToken OAuthClient OAuthClientAuthorization",
	"project":  "Project ProjectRequest",
	"quota":    "ClusterResourceQuota AppliedClusterResourceQuota",
	"route":    "Route",
	"security": "SecurityContextConstraints PodSecurityPolicyReview PodSecurityPolicySubjectReview PodSecurityPolicySelfSubjectReview",
	"template": "Template",
	"user":     "User Group Identity UserIdentityMapping",
}

// API is a kind at one apiVersion.
type API struct{ APIVersion, Kind string }

func (a API) String() string { return a.APIVersion + " " + a.Kind }

// key lets no slip of case, or stop after a word, hide a removed API: the object would fail either way.
func (a API) key() API {
	fold := func(text string) string { return strings.ToLower(strings.TrimRight(text, ".,;")) }
	return API{fold(a.APIVersion), fold(a.Kind)}
}

// Removal is the end of an API.
type Removal struct {
	API
	In release.Release
	// Replacement is an apiVersion. If it is empty, Changes says what to do.
	Replacement, Changes string
}

var removals = func() map[API]Removal {
	all := map[API]Removal{}
	add := func(r row) {
		for kind := range strings.FieldsSeq(r.kinds) {
			api := API{r.apiVersion, kind}
			all[api.key()] = Removal{api, release.Four(r.minor), r.replacement, r.changes}
		}
	}
	for _, r := range kubernetesRows {
		add(r)
	}
	for group, kinds := range legacyKinds {
		r := row{"v1", kinds, legacyMinor, group + ".openshift.io/v1", ""}
		if group == "network" {
			r.changes = "only a cluster whose network is OpenShift SDN serves it"
		}
		add(r)
	}
	return all
}()

// Find returns the removal of an API in any release, with a replacement that the target has not removed as well.
func Find(api API, target release.Release) (Removal, bool) {
	r, found := removals[api.key()]
	for found {
		next, alsoRemoved := removals[API{r.Replacement, api.Kind}.key()]
		if !alsoRemoved || next.In > target {
			break
		}
		if r.Replacement = next.Replacement; r.Changes == "" {
			r.Changes = next.Changes
		} else if next.Changes != "" {
			r.Changes += "; " + next.Changes
		}
	}
	return r, found
}

func (r Removal) legacy() bool { return r.APIVersion == "v1" }

// Advice names the replacement, and says whether it is more than a rename.
func (r Removal) Advice() string {
	switch {
	case r.Replacement == "":
		return "it has no replacement: " + r.Changes
	case r.Changes == "":
		return "use " + r.Replacement + "; only the apiVersion changes"
	}
	return "use " + r.Replacement + ", which is more than a rename: " + r.Changes
}

func groupOf(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}
