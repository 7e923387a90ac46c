package servicecatalog

import (
	"cmp"
	"slices"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
)

// DamageAnnotation, on the claim of the broker's etcd, stands for a record there that cannot be migrated.
const DamageAnnotation = "lab/unreadable-record"

type controller struct {
	store  *api.Store
	client *api.Client
	log    *audit.Log
}

// Start plays the controllers that only the catalog needs: of serving certificates, of its APIService and of the migration's Job.
func Start(store *api.Store, log *audit.Log) (stop func()) {
	c := controller{store, store.As(api.ServiceAccountUser("openshift-infra", "controllers")), log}
	store.OnWrite(c.audit)
	return store.Subscribe(c.observe, api.Services, api.Pods, api.Jobs)
}

// observe drops its writes' errors: the object has gone, or is there already.
func (c controller) observe(e api.Event) {
	object, namespace := e.Object, e.Object.Namespace()
	switch secret := object.Annotation("service.alpha.openshift.io/serving-cert-secret-name"); {
	case namespace != catalogNamespace && namespace != brokerNamespace:
	case e.Resource == api.Services && e.Type != api.Deleted && secret != "":
		origin := api.Object{"service.alpha.openshift.io/originating-service-name": object.Name()}
		_, _ = c.client.Create(api.Object{"apiVersion": "v1", "kind": "Secret", "metadata": api.Object{"name": secret, "namespace": namespace, "annotations": origin}})
	case e.Resource == api.Pods && namespace == catalogNamespace:
		_, _ = c.client.UpdateStatus(api.APIServices, "", "v1beta1.servicecatalog.k8s.io", func(service api.Object) {
			if slices.ContainsFunc(c.pods(catalogNamespace, "app", "apiserver"), serving) {
				service.SetCondition("Available", "True", "Passed", "all checks passed")
			} else {
				service.SetCondition("Available", "False", "MissingEndpoints", `endpoints for service/apiserver in "kube-service-catalog" have no addresses`)
			}
		})
	case e.Resource == api.Jobs && e.Type == api.Added:
		failure := c.migrate(object.Map("spec", "template"))
		_, _ = c.client.UpdateStatus(api.Jobs, namespace, object.Name(), func(job api.Object) {
			if failure == "" {
				job.SetCondition("Complete", "True", "", "")
			} else {
				job.SetCondition("Failed", "True", "BackoffLimitExceeded", "Job has reached the specified backoff limit ("+failure+")")
			}
		})
	}
}

func serving(pod api.Object) bool { return pod.Ready() && !pod.Terminating() }

func (c controller) pods(namespace, label, value string) []api.Object {
	return slices.DeleteFunc(c.store.List(api.Pods, namespace), func(pod api.Object) bool { return pod.LabelSet().Get(label) != value })
}

// migrate says why the Job's pod fails, or gives "".
func (c controller) migrate(pod api.Object) string {
	container := append(pod.List("spec", "containers"), nil)[0]
	has := func(arg string) bool { return slices.Contains(container.Strings("args"), arg) }
	mounted := slices.ContainsFunc(container.List("volumeMounts"), func(mount api.Object) bool { return mount.Str("mountPath") == "/var/run/asb-etcd-auth" })
	switch {
	case strings.Join(container.Strings("command"), " ") != "/usr/bin/migration" || old(container) || ComponentOf(container.Str("image")) != "ansible-service-broker":
		return "executable file not found"
	case !has("-host=asb-etcd."+brokerNamespace+".svc") || !slices.ContainsFunc(c.pods(brokerNamespace, "deploymentconfig", "asb-etcd"), serving):
		return "etcd cannot be reached"
	case !mounted || !has("-client-cert=/var/run/asb-etcd-auth/client.crt") || !has("-client-key=/var/run/asb-etcd-auth/client.key"):
		return "tls: bad certificate"
	case pod.Str("spec", "serviceAccountName") != "asb" || !has("-namespace="+brokerNamespace):
		return "bundles.automationbroker.io is forbidden"
	}
	return cmp.Or(c.store.Get(api.PersistentVolumeClaims, brokerNamespace, "etcd").Annotation(DamageAnnotation), lacksResources(c.store))
}

// audit records the ways in which the broker's instances and bindings are lost.
func (c controller) audit(e api.Event) {
	if e.Object.Namespace() != brokerNamespace {
		return
	}
	migrated := func() bool {
		return slices.ContainsFunc(c.store.List(api.Jobs, brokerNamespace), func(job api.Object) bool { return job.Condition("Complete") != nil })
	}
	switch {
	case e.Resource == api.Jobs && e.Type == api.Added && len(c.pods(brokerNamespace, "deploymentconfig", "asb")) > 0:
		c.log.Record(audit.BrokerDataLost, "", "the migration began while the broker could still write to its etcd")
	case e.Resource == api.ConfigMaps && usesResources(e.Object) && !usesResources(e.Old) && !migrated():
		c.log.Record(audit.BrokerDataLost, "", "the broker was pointed at custom resources that no migration had filled")
	case e.Type == api.Deleted && (e.Resource == api.PersistentVolumeClaims || e.Resource == api.DeploymentConfigs && e.Object.Name() == "asb-etcd") && !migrated():
		c.log.Record(audit.BrokerDataLost, "", "%s %s was deleted before its data was migrated", e.Object.Kind(), e.Object.Name())
	}
}
