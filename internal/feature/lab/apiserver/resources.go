package apiserver

import (
	"slices"
	"strings"
)

// Resource is one kind of object that the API serves.
type Resource struct {
	Name       string // the plural in URLs
	Kind       string
	ShortName  string
	Versions   []string // every apiVersion that serves the same objects; the first is how they are stored
	Namespaced bool

	status     bool // has a /status subresource, and so ignores status in other writes
	generation bool // counts changes to its spec
	openShift  bool
	computed   bool // a view of other objects, with no storage of its own
}

// Group returns the API group of the stored version.
func (r *Resource) Group() string { return groupOf(r.Versions[0]) }

// OpenShift reports whether OpenShift adds the resource to Kubernetes.
func (r *Resource) OpenShift() bool { return r.openShift }

// String returns the name qualified by its group, as in error messages.
func (r *Resource) String() string { return strings.TrimSuffix(r.Name+"."+r.Group(), ".") }

// Path returns the URL path of an object or, with no name, of a collection.
func (r *Resource) Path(apiVersion, namespace, name string) string {
	path := "/apis/" + apiVersion
	if apiVersion == "v1" {
		if path = "/api/v1"; r.openShift {
			path = "/oapi/v1"
		}
	}
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + namespace
	}
	return strings.TrimSuffix(path+"/"+r.Name+"/"+name, "/")
}

func groupOf(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

type trait int

const (
	namespaced trait = 1 << iota
	hasStatus
	hasGeneration
	computed

	workload = namespaced | hasStatus | hasGeneration
)

var resources []*Resource

// Resources returns everything that the API serves.
func Resources() []*Resource { return slices.Clone(resources) }

func define(kind, name, shortName string, traits trait, versions ...string) *Resource {
	r := &Resource{Name: name, Kind: kind, ShortName: shortName, Versions: versions, Namespaced: traits&namespaced != 0,
		status: traits&hasStatus != 0, generation: traits&hasGeneration != 0, computed: traits&computed != 0}
	// OpenShift's kinds are also served with no group, under /oapi.
	if r.openShift = strings.HasSuffix(r.Group(), ".openshift.io"); r.openShift {
		r.Versions = append(r.Versions, "v1")
	}
	resources = append(resources, r)
	return r
}

var (
	workloadVersions = []string{"extensions/v1beta1", "apps/v1", "apps/v1beta2"}
	rbacVersions     = []string{"rbac.authorization.k8s.io/v1", "rbac.authorization.k8s.io/v1beta1"}
)

// Kubernetes 1.9's resources, and the one that 1.11 adds.
var (
	Namespaces                = define("Namespace", "namespaces", "ns", hasStatus, "v1")
	Nodes                     = define("Node", "nodes", "no", hasStatus, "v1")
	Pods                      = define("Pod", "pods", "po", namespaced|hasStatus, "v1")
	ConfigMaps                = define("ConfigMap", "configmaps", "cm", namespaced, "v1")
	Secrets                   = define("Secret", "secrets", "", namespaced, "v1")
	Services                  = define("Service", "services", "svc", namespaced|hasStatus, "v1")
	Endpoints                 = define("Endpoints", "endpoints", "ep", namespaced, "v1")
	Events                    = define("Event", "events", "ev", namespaced, "v1")
	LimitRanges               = define("LimitRange", "limitranges", "limits", namespaced, "v1")
	ServiceAccounts           = define("ServiceAccount", "serviceaccounts", "sa", namespaced, "v1")
	PersistentVolumes         = define("PersistentVolume", "persistentvolumes", "pv", hasStatus, "v1")
	PersistentVolumeClaims    = define("PersistentVolumeClaim", "persistentvolumeclaims", "pvc", namespaced|hasStatus, "v1")
	ReplicationControllers    = define("ReplicationController", "replicationcontrollers", "rc", workload, "v1")
	DaemonSets                = define("DaemonSet", "daemonsets", "ds", workload, workloadVersions...)
	ReplicaSets               = define("ReplicaSet", "replicasets", "rs", workload, workloadVersions...)
	Deployments               = define("Deployment", "deployments", "deploy", workload, "extensions/v1beta1", "apps/v1", "apps/v1beta2", "apps/v1beta1")
	StatefulSets              = define("StatefulSet", "statefulsets", "sts", workload, "apps/v1", "apps/v1beta2", "apps/v1beta1")
	Jobs                      = define("Job", "jobs", "", namespaced|hasStatus, "batch/v1")
	CronJobs                  = define("CronJob", "cronjobs", "", namespaced|hasStatus, "batch/v1beta1")
	Autoscalers               = define("HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa", namespaced|hasStatus, "autoscaling/v1")
	DisruptionBudgets         = define("PodDisruptionBudget", "poddisruptionbudgets", "pdb", workload, "policy/v1beta1")
	CSRs                      = define("CertificateSigningRequest", "certificatesigningrequests", "csr", hasStatus, "certificates.k8s.io/v1beta1")
	StorageClasses            = define("StorageClass", "storageclasses", "sc", 0, "storage.k8s.io/v1", "storage.k8s.io/v1beta1")
	NetworkPolicies           = define("NetworkPolicy", "networkpolicies", "netpol", namespaced, "networking.k8s.io/v1", "extensions/v1beta1")
	PodPresets                = define("PodPreset", "podpresets", "", namespaced, "settings.k8s.io/v1alpha1")
	PriorityClasses           = define("PriorityClass", "priorityclasses", "pc", 0, "scheduling.k8s.io/v1beta1")
	APIServices               = define("APIService", "apiservices", "", hasStatus, "apiregistration.k8s.io/v1beta1")
	CustomResourceDefinitions = define("CustomResourceDefinition", "customresourcedefinitions", "crd", hasStatus, "apiextensions.k8s.io/v1beta1")
	Roles                     = define("Role", "roles", "", namespaced, rbacVersions...)
	RoleBindings              = define("RoleBinding", "rolebindings", "", namespaced, rbacVersions...)
	ClusterRoles              = define("ClusterRole", "clusterroles", "", 0, rbacVersions...)
	ClusterRoleBindings       = define("ClusterRoleBinding", "clusterrolebindings", "", 0, rbacVersions...)
)

// OpenShift's resources, in its twelve groups.
var (
	DeploymentConfigs = define("DeploymentConfig", "deploymentconfigs", "dc", workload, "apps.openshift.io/v1")
	BuildConfigs      = define("BuildConfig", "buildconfigs", "bc", namespaced, "build.openshift.io/v1")
	Builds            = define("Build", "builds", "", namespaced, "build.openshift.io/v1")
	ImageStreams      = define("ImageStream", "imagestreams", "is", workload, "image.openshift.io/v1")
	ImageStreamTags   = define("ImageStreamTag", "imagestreamtags", "istag", namespaced|computed, "image.openshift.io/v1")
	ClusterNetworks   = define("ClusterNetwork", "clusternetworks", "", 0, "network.openshift.io/v1")
	HostSubnets       = define("HostSubnet", "hostsubnets", "", 0, "network.openshift.io/v1")
	NetNamespaces     = define("NetNamespace", "netnamespaces", "", 0, "network.openshift.io/v1")
	OAuthClients      = define("OAuthClient", "oauthclients", "", 0, "oauth.openshift.io/v1")
	Projects          = define("Project", "projects", "", computed, "project.openshift.io/v1")
	ClusterQuotas     = define("ClusterResourceQuota", "clusterresourcequotas", "clusterquota", hasStatus, "quota.openshift.io/v1")
	Routes            = define("Route", "routes", "", namespaced|hasStatus, "route.openshift.io/v1")
	SCCs              = define("SecurityContextConstraints", "securitycontextconstraints", "scc", 0, "security.openshift.io/v1")
	Templates         = define("Template", "templates", "", namespaced, "template.openshift.io/v1")
	Users             = define("User", "users", "", 0, "user.openshift.io/v1")
	Groups            = define("Group", "groups", "", 0, "user.openshift.io/v1")

	originRoles               = define("Role", "roles", "", namespaced|computed, "authorization.openshift.io/v1")
	originRoleBindings        = define("RoleBinding", "rolebindings", "", namespaced|computed, "authorization.openshift.io/v1")
	originClusterRoles        = define("ClusterRole", "clusterroles", "", computed, "authorization.openshift.io/v1")
	originClusterRoleBindings = define("ClusterRoleBinding", "clusterrolebindings", "", computed, "authorization.openshift.io/v1")
)

// ServiceBrokers belongs to the service catalog, and is served only while its APIService is available.
var ServiceBrokers = define("ClusterServiceBroker", "clusterservicebrokers", "", hasStatus, "servicecatalog.k8s.io/v1beta1")

// Stored reports whether the resource has objects of its own in etcd.
func (r *Resource) Stored() bool { return !r.computed }

// ResourceOf returns the resource that serves a kind at an apiVersion, or nil.
func ResourceOf(apiVersion, kind string) *Resource {
	for _, r := range resources {
		if r.Kind == kind && slices.Contains(r.Versions, apiVersion) {
			return r
		}
	}
	return nil
}

// OwnerResource returns the stored resource that an owner reference's kind means, or nil.
func OwnerResource(kind string) *Resource {
	for _, r := range resources {
		if r.Kind == kind && !r.computed {
			return r
		}
	}
	return nil
}
