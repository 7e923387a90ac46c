package kube

import (
	"net/url"
	"path"
)

// Resource is one kind of object at one API version.
type Resource struct {
	Kind   string
	prefix string
	plural string
}

// The resources that okdup reads or writes. Both 1.9 and 1.10 serve each at this version.
var (
	APIServices            = Resource{"APIService", "/apis/apiregistration.k8s.io/v1beta1", "apiservices"}
	ConfigMaps             = Resource{"ConfigMap", "/api/v1", "configmaps"}
	DaemonSets             = Resource{"DaemonSet", "/apis/apps/v1", "daemonsets"}
	DeploymentConfigs      = Resource{"DeploymentConfig", "/apis/apps.openshift.io/v1", "deploymentconfigs"}
	Deployments            = Resource{"Deployment", "/apis/apps/v1", "deployments"}
	DisruptionBudgets      = Resource{"PodDisruptionBudget", "/apis/policy/v1beta1", "poddisruptionbudgets"}
	ImageStreams           = Resource{"ImageStream", "/apis/image.openshift.io/v1", "imagestreams"}
	Namespaces             = Resource{"Namespace", "/api/v1", "namespaces"}
	Nodes                  = Resource{"Node", "/api/v1", "nodes"}
	PersistentVolumes      = Resource{"PersistentVolume", "/api/v1", "persistentvolumes"}
	Pods                   = Resource{"Pod", "/api/v1", "pods"}
	ReplicationControllers = Resource{"ReplicationController", "/api/v1", "replicationcontrollers"}
	Secrets                = Resource{"Secret", "/api/v1", "secrets"}
	SigningRequests        = Resource{"CertificateSigningRequest", "/apis/certificates.k8s.io/v1beta1", "certificatesigningrequests"}
	Templates              = Resource{"Template", "/apis/template.openshift.io/v1", "templates"}
)

// ResourceOf finds the resource of a manifest whose kind has a regular plural.
func ResourceOf(apiVersion, kind, plural string) Resource {
	if apiVersion == "v1" {
		return Resource{kind, "/api/v1", plural}
	}
	return Resource{kind, "/apis/" + apiVersion, plural}
}

// In is the collection in a namespace; with none, the one of the whole cluster.
func (r Resource) In(namespace string) string {
	if namespace == "" {
		return path.Join(r.prefix, r.plural)
	}
	return path.Join(r.prefix, "namespaces", url.PathEscape(namespace), r.plural)
}

// Ref names one object.
func (r Resource) Ref(namespace, name string) Ref { return Ref{r, namespace, name} }

// Ref names one object.
type Ref struct {
	Resource        Resource
	Namespace, Name string
}

// Path is where the API serves the object.
func (r Ref) Path() string { return r.Resource.In(r.Namespace) + "/" + url.PathEscape(r.Name) }

func (r Ref) String() string { return r.Resource.Kind + " " + path.Join(r.Namespace, r.Name) }

// OnNode filters pods by their node.
func OnNode(name string) url.Values { return url.Values{"fieldSelector": {"spec.nodeName=" + name}} }

// Labelled filters by a label selector.
func Labelled(selector string) url.Values { return url.Values{"labelSelector": {selector}} }
