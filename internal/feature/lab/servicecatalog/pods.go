// Package servicecatalog simulates what the service catalog and its brokers need in order to start, and
// the Ansible broker's migration. Their pods run nothing.
package servicecatalog

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const (
	catalogNamespace = "kube-service-catalog"
	brokerNamespace  = "openshift-ansible-service-broker"
)

// Components are the names in the images.
var Components = []string{"service-catalog", "ansible-service-broker", "template-service-broker"}

// ComponentOf names the component that an image holds, or gives "".
func ComponentOf(image string) string {
	if i := slices.IndexFunc(Components, func(name string) bool { return strings.Contains(path.Base(image), name+":") }); i >= 0 {
		return Components[i]
	}
	return ""
}

func old(container api.Object) bool { return strings.Contains(container.Str("image"), ":v3.9") }

func last(container api.Object) bool { return strings.Contains(container.Str("image"), ":v3.11") }

// MissingSecret names one that a pod of these components mounts and that is not there yet, or gives "".
func MissingSecret(store *api.Store, pod api.Object) string {
	for _, volume := range pod.List("spec", "volumes") {
		if name := volume.Str("secret", "secretName"); name != "" && store.Get(api.Secrets, pod.Namespace(), name) == nil {
			return name
		}
	}
	return ""
}

// Crash says what the pod's program would exit with at once, or gives "".
func Crash(store *api.Store, pod api.Object) string {
	container := pod.List("spec", "containers")[0]
	args := strings.Join(container.Strings("args"), " ")
	account := api.ServiceAccountUser(pod.Namespace(), pod.Str("spec", "serviceAccountName"))
	switch component := ComponentOf(container.Str("image")); {
	case component == "ansible-service-broker":
		return brokerCrash(store, container)
	case component != "service-catalog":
	case old(container) && strings.Contains(args, "--enable-admission-plugins"):
		return "unknown flag: --enable-admission-plugins"
	case old(container):
	case strings.Contains(args, "--admission-control"):
		return "unknown flag: --admission-control"
	case last(container) && strings.Contains(args, "KubernetesNamespaceLifecycle"):
		return `enable-admission-plugins plugin "KubernetesNamespaceLifecycle" is unknown`
	case strings.HasPrefix(args, "apiserver") && !grants(store, "namespace-viewer", "mutatingwebhookconfigurations"):
		return "cannot list mutatingwebhookconfigurations"
	case strings.HasPrefix(args, "apiserver"):
	case !mountsKey(pod):
		return "open /var/run/kubernetes-service-catalog/apiserver.key: read-only file system"
	case !strings.Contains(args, "--cluster-id-configmap-namespace"), !store.Allows(account, "get", api.ConfigMaps, catalogNamespace, "cluster-info"):
		return `configmaps "cluster-info" is forbidden`
	}
	return ""
}

func mountsKey(pod api.Object) bool {
	return slices.ContainsFunc(pod.List("spec", "volumes"), func(volume api.Object) bool {
		return slices.ContainsFunc(volume.List("secret", "items"), func(item api.Object) bool { return item.Str("path") == "apiserver.key" })
	})
}

func grants(store *api.Store, role, resource string) bool {
	return slices.ContainsFunc(store.Get(api.ClusterRoles, "", role).List("rules"), func(rule api.Object) bool { return slices.Contains(rule.Strings("resources"), resource) })
}

func usesResources(config api.Object) bool {
	var parsed struct{ DAO struct{ Type string } }
	return yaml.Unmarshal([]byte(config.Str("data", "broker-config")), &parsed) == nil && parsed.DAO.Type == "crd"
}

func brokerCrash(store *api.Store, container api.Object) string {
	switch {
	case usesResources(store.Get(api.ConfigMaps, brokerNamespace, "broker-config")) && !old(container):
		return lacksResources(store)
	case store.Get(api.Services, brokerNamespace, "asb-etcd") == nil:
		return "lookup asb-etcd: no such host"
	}
	return ""
}

func lacksResources(store *api.Store) string {
	for _, name := range []string{"bundles", "bundlebindings", "bundleinstances"} {
		if store.Get(api.CustomResourceDefinitions, "", name+".automationbroker.io") == nil {
			return "the server could not find the requested resource " + name
		} else if !grants(store, "asb-auth", name) {
			return name + ".automationbroker.io is forbidden"
		}
	}
	return ""
}
