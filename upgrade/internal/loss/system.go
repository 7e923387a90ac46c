package loss

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	leaderAnnotation  = "control-plane.alpha.kubernetes.io/leader"
	nodeUIDAnnotation = "pod.network.openshift.io/node-uid"
)

// churn reports whether the system manages the object by itself, so that no write to it is a loss.
func (c *comparison) churn(o *object) bool {
	switch o.Kind {
	case "Event", "RangeAllocation", "CertificateSigningRequest", "ControllerRevision", "VolumeAttachment",
		AccessToken, "OAuthAuthorizeToken", "OAuthClientAuthorization", "ClusterServiceClass", "ClusterServicePlan":
		return true
	case rawKind:
		return o.Name == "compact_rev_key"
	case "Pod":
		return controlled(o) || o.annotated("kubernetes.io/config.mirror") || o.labelled("openshift.io/deployer-pod-for.name")
	case "ReplicaSet", "Job":
		return controlled(o)
	case "ReplicationController":
		return controlled(o) || o.annotated("openshift.io/deployment-config.name")
	case "Endpoints":
		// Those of a Service without a selector are written by hand. A master's lease has no namespace.
		service := c.now[ID{"Service", o.Namespace, o.Name}]
		selected := service != nil && len(child(service.body, "spec.selector")) > 0
		return selected || o.Namespace == "" || o.ID == ID{o.Kind, "default", "kubernetes"} || o.annotated(leaderAnnotation)
	case "ConfigMap":
		lock := o.annotated(leaderAnnotation) && len(child(o.body, "data")) == 0
		return lock || o.ID == ID{o.Kind, "kube-system", "extension-apiserver-authentication"}
	case "Secret":
		return c.accountOf(o) != "" || o.annotated("service.alpha.openshift.io/originating-service-name")
	case "APIService":
		return o.labelled("kube-aggregator.kubernetes.io/automanaged")
	case "Image":
		// The others were imported, and can be again.
		return o.meta.Annotations["openshift.io/image.managed"] != "true"
	}
	return false
}

func controlled(o *object) bool { return metav1.GetControllerOfNoCopy(&o.meta) != nil }

// generatedSecret matches the name of a service account's generated Secret, with the API's alphabet for random suffixes.
var generatedSecret = regexp.MustCompile(`^(.+)-(token|dockercfg)-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// accountOf names the service account that a Secret was generated for, if any.
func (c *comparison) accountOf(secret *object) string {
	account := secret.meta.Annotations["kubernetes.io/service-account.name"]
	match := generatedSecret.FindStringSubmatch(secret.Name)
	switch {
	case match == nil || secret.meta.GenerateName != "":
		// Controllers pick the name themselves. GenerateName means that a person ran "oc serviceaccounts new-token".
		return ""
	case secret.body == nil && c.now[ID{"ServiceAccount", secret.Namespace, match[1]}] != nil:
		return match[1]
	}
	return account
}

// revoked reports whether a deleted object gave access that a restore would give again.
func (c *comparison) revoked(o *object) bool {
	switch o.Kind {
	case AccessToken:
		return stillValid(o)
	case "OAuthClientAuthorization":
		return true
	}
	if o.Kind != "Secret" || !strings.Contains(o.Name, "-token-") {
		return false
	}
	return c.now[ID{"ServiceAccount", o.Namespace, c.accountOf(o)}] != nil
}

// addedBySystem reports whether a new object is just as the API or a controller makes it.
func (c *comparison) addedBySystem(o *object) bool {
	switch o.Kind {
	case "ServiceAccount":
		forgetGeneratedSecrets(o)
		forgetSystemAnnotations(o)
		ofController := (o.Namespace == "kube-system" || o.Namespace == "openshift-infra") && strings.HasSuffix(o.Name, "-controller")
		ofProject := slices.Contains([]string{"default", "builder", "deployer"}, o.Name)
		return (ofController || ofProject) && same(o.body, tree{}) && len(o.meta.Annotations) == 0
	case "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding":
		return bootstrapped(o) && strings.HasPrefix(o.Name, "system:") && !grantsToPeople(o) || defaultBinding(o)
	case "HostSubnet", "NetNamespace":
		return len(list(o.body, "egressIPs")) == 0 && !c.subnetByHand(o)
	case "User", "Identity":
		return c.madeByLogin(o)
	}
	return false
}

// subnetByHand reports whether an object is the HostSubnet of something that is no node, such as an F5.
func (c *comparison) subnetByHand(o *object) bool {
	node := ID{Kind: "Node", Name: o.Name}
	return o.Kind == "HostSubnet" && o.meta.Annotations[nodeUIDAnnotation] == "" && c.then[node] == nil && c.now[node] == nil
}

func (c *comparison) removedBySystem(o *object) bool {
	switch o.Kind {
	case "Pod":
		return slices.Contains([]string{"Succeeded", "Failed"}, text(o.body, "status.phase"))
	case "HostSubnet", "NetNamespace":
		// They are deleted with their Node or project, which is reported itself.
		return len(list(o.body, "egressIPs")) == 0 && !c.subnetByHand(o)
	}
	return false
}

// systemAnnotations are the prefixes of the annotations in which controllers and kubelets keep their state.
var systemAnnotations = []string{
	leaderAnnotation, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
	"autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics",
	"openshift.io/image.dockerRepositoryCheck", "service.alpha.openshift.io/serving-cert-signed-by",
	"node.openshift.io/md5sum", "node.alpha.kubernetes.io/ttl", "volumes.kubernetes.io/", "alpha.kubernetes.io/provided-node-ip",
	nodeUIDAnnotation, "openshift.io/create-dockercfg-secrets.pending-token",
}

func forgetSystemAnnotations(o *object) {
	maps.DeleteFunc(o.meta.Annotations, func(key, _ string) bool { return hasPrefix(key, systemAnnotations...) })
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// forgetSystem takes out of both versions of an object what the system writes.
func (c *comparison) forgetSystem(before, after *object) {
	switch after.Kind {
	case "Deployment":
		forgetDefault(before, after, "spec.revisionHistoryLimit", json.Number("10"))
		forgetDefault(before, after, "spec.progressDeadlineSeconds", json.Number("600"))
	case "StorageClass":
		forgetDefault(before, after, "volumeBindingMode", "Immediate")
	case "ClusterRole":
		forgetReconciledRules(before, after)
	}
	for _, o := range []*object{before, after} {
		if o.Kind == "HostSubnet" && !c.subnetByHand(o) {
			o.meta.UID = ""
			remove(o.body, "hostIP", "subnet")
		}
		forgetSystemAnnotations(o)
		o.meta.Finalizers = slices.DeleteFunc(o.meta.Finalizers, func(name string) bool {
			return hasPrefix(name, "kubernetes.io/pv-protection", "kubernetes.io/pvc-protection", "template.openshift.io/finalizer")
		})
		if c.autoscaled[o.ID] {
			remove(o.body, "spec.replicas")
		}
		forgetSystemFields(o)
	}
}

// forgetDefault takes out a value that the API fills in when it next writes the object.
func forgetDefault(before, after *object, path string, value any) {
	if get(before.body, path) == nil && same(get(after.body, path), value) {
		remove(after.body, path)
	}
}

func forgetSystemFields(o *object) {
	switch o.Kind {
	case "DaemonSet":
		remove(o.body, "spec.templateGeneration")
	case "HorizontalPodAutoscaler":
		remove(o.body, "spec.scaleTargetRef.apiVersion")
	case "ServiceAccount":
		forgetGeneratedSecrets(o)
	case "ImageStream":
		keepPushes(o)
	case "Node":
		// A kubelet of another release may register anew.
		o.meta.UID = ""
		remove(o.body, "spec.externalID", "spec.providerID", "spec.podCIDR")
		removeItems(o.body, "spec.taints", func(taint tree) bool {
			return hasPrefix(text(taint, "key"), "node.kubernetes.io/", "node.alpha.kubernetes.io/", "node.cloudprovider.kubernetes.io/")
		})
		maps.DeleteFunc(o.meta.Labels, func(key, _ string) bool {
			return hasPrefix(key, "beta.kubernetes.io/", "failure-domain.beta.kubernetes.io/")
		})
	}
	// Nobody knows who writes the status of a custom resource.
	if !strings.Contains(o.Kind, ".") {
		remove(o.body, "status")
	}
}

func forgetGeneratedSecrets(account *object) {
	for _, path := range []string{"secrets", "imagePullSecrets"} {
		removeItems(account.body, path, func(secret tree) bool {
			match := generatedSecret.FindStringSubmatch(text(secret, "name"))
			return match != nil && strings.HasPrefix(account.Name, match[1])
		})
	}
}

// keepPushes saves from a stream's status the images that were pushed, which nothing else records.
func keepPushes(stream *object) {
	imported := map[string]bool{}
	for _, tag := range children(stream.body, "spec.tags") {
		remove(tag, "generation")
		imported[text(tag, "name")] = text(tag, "from.kind") == "DockerImage" || text(tag, "from.kind") == "ImageStreamTag"
	}
	pushed := tree{}
	for _, tag := range children(stream.body, "status.tags") {
		name, history := text(tag, "tag"), children(tag, "items")
		if !imported[name] && len(history) > 0 {
			pushed[name] = text(history[0], "image")
		}
	}
	stream.body["pushed"] = pushed
}
