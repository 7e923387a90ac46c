package apis

import (
	"slices"
	"strings"
)

// platformNames begin the names of the cluster-wide objects that openshift-ansible's roles install.
var platformNames = strings.Fields(`system: aggregate-olm- asb- autoheal- calico- cluster-autoscaler cluster-monitoring-operator
	cockpit-oauth-client descheduler-cr event-reader hawkular- kibana-proxy monitor-app-create namespace-viewer openshift- proxy-cluster-reader
	proxy-reader sar-creator sdn- service-catalog- servicecatalog templateservicebroker-`)

// platformGroups end the names of their CustomResourceDefinitions and APIServices.
var platformGroups = strings.Fields(".openshift.io .servicecatalog.k8s.io .automationbroker.io .operators.coreos.com .monitoring.coreos.com v1beta1.metrics.k8s.io")

func platformNamespace(name string) bool {
	return slices.Contains([]string{"openshift", "management-infra", "kube-system", "kube-public", "kube-service-catalog", "kube-proxy", "kube-dns", "operator-lifecycle-manager"}, name) ||
		strings.HasPrefix(name, "openshift-")
}

// ofPlatform guesses that the installer made the object. OKD 4 brings its own, so nobody will apply it there.
func (o liveObject) ofPlatform() bool {
	if o.Metadata.Namespace != "" {
		return platformNamespace(o.Metadata.Namespace)
	}
	name := o.Metadata.Name
	return platformNamespace(name) ||
		slices.ContainsFunc(platformNames, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(platformGroups, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		len(o.Subjects) > 0 && !slices.ContainsFunc(o.Subjects, func(s subject) bool { return !platformNamespace(s.Namespace) })
}
