package audit

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// StoreOf names the database that a pod is a member of, or gives "".
func StoreOf(pod apiserver.Object) string {
	switch labels := pod.LabelSet(); {
	case labels.Get("logging-infra") == "elasticsearch":
		return "Elasticsearch"
	case labels.Get("metrics-infra") == "hawkular-cassandra":
		return "Cassandra"
	}
	return ""
}

// checkStores notices a database losing a member while one that left another node is not back.
func (w *Watcher) checkStores(e apiserver.Event) {
	pod := e.Old
	if e.Verb != "delete" && e.Verb != "evict" || StoreOf(pod) == "" || !healthy(pod) || !slices.Contains(e.User.Groups, "system:cluster-admins") {
		return
	}
	_, owner, _ := pod.Controller()
	node := pod.Str("spec", "nodeName")
	for _, set := range w.Store.List(apiserver.ReplicationControllers, pod.Namespace()) {
		from, moved := w.movedFrom.Load(set.Key())
		if moved && set.Name() != owner && from != node && !slices.ContainsFunc(w.Store.Owned(apiserver.Pods, set.UID()), healthy) {
			w.Log.Record(StoreDegraded, "", "%s lost pod %s before %s, which had left %s, was ready again", StoreOf(pod), pod.Key(), set.Name(), from)
		}
	}
	w.movedFrom.Store(pod.Namespace()+"/"+owner, node)
}

// checkImage notices a router or registry of the site's own being replaced by the product's.
func (w *Watcher) checkImage(e apiserver.Event) {
	before, after := e.Old.List("spec", "template", "spec", "containers"), e.Object.List("spec", "template", "spec", "containers")
	if len(before) == 0 || len(after) == 0 || w.excused.Load() > 0 {
		return
	}
	stock := func(image string) bool {
		repository, _, _ := strings.Cut(strings.Replace(path.Base(image), "@", ":", 1), ":")
		return slices.ContainsFunc([]string{"haproxy-router", "docker-registry"}, func(component string) bool {
			return strings.HasPrefix(path.Base(w.Cluster.Image(component)), repository+":")
		})
	}
	if old, now := before[0].Str("image"), after[0].Str("image"); !stock(old) && stock(now) {
		w.Log.Record(ImageOverwritten, "", "%s ran %s, and was given %s", e.Object.Key(), old, now)
	}
}

// checkNetworkPod notices Open vSwitch being taken from under a converted worker's applications.
func (w *Watcher) checkNetworkPod(e apiserver.Event) {
	if _, owner, _ := e.Old.Controller(); e.Verb != "delete" || e.Old.Namespace() != "openshift-sdn" || owner != "ovs" || !healthy(e.Old) {
		return
	}
	for _, h := range w.hosts {
		if h.NodeName != e.Old.Str("spec", "nodeName") || h.Master || w.unconverted(h) || !h.machine.Systemd.Active(w.nodePackage()+".service") {
			continue
		}
		for _, pod := range w.Store.PodsOn(h.NodeName) {
			if kind, _, _ := pod.Controller(); kind != "DaemonSet" && healthy(pod) && !slices.Contains(slices.Collect(maps.Values(w.Serving())), blueprint.OldRelease) {
				w.Log.Record(NetworkRestarted, h.Name, "its ovs pod was deleted while %s ran there", pod.Key())
			}
		}
	}
}

func (w *Watcher) addOnsLeftUndone() (violations []Violation) {
	for _, router := range w.Cluster.ExtraRouters {
		for _, container := range w.Store.Get(apiserver.DeploymentConfigs, router.Namespace, router.Name).List("spec", "template", "spec", "containers") {
			if container.Str("image") == w.Cluster.Image("haproxy-router") && !w.Cluster.Bootstrapped() {
				violations = append(violations, Violation{LeftUndone, "", "the router " + router.Name + " still has 3.9's image"})
			}
		}
	}
	for namespace, deployed := range map[string]bool{
		"kube-service-catalog": w.Cluster.Catalog, "openshift-ansible-service-broker": w.Cluster.AnsibleBroker, "openshift-template-service-broker": w.Cluster.TemplateBroker,
	} {
		for _, o := range slices.Concat(w.Store.List(apiserver.DaemonSets, namespace), w.Store.List(apiserver.DeploymentConfigs, namespace)) {
			if image := o.List("spec", "template", "spec", "containers")[0].Str("image"); deployed && strings.Contains(image, ":v"+blueprint.OldRelease) {
				violations = append(violations, Violation{LeftUndone, "", o.Key() + " still has 3.9's image"})
			}
		}
	}
	if problem := w.brokerOutOfReach(); problem != "" {
		violations = append(violations, Violation{LeftUndone, "", problem})
	}
	return violations
}

// brokerOutOfReach says why the catalog gets no answer from the Ansible broker, whose path changed with 3.11.
func (w *Watcher) brokerOutOfReach() string {
	containers := w.Store.Get(apiserver.DeploymentConfigs, "openshift-ansible-service-broker", "asb").List("spec", "template", "spec", "containers")
	url := w.Store.Get(apiserver.ServiceBrokers, "", "ansible-service-broker").Str("spec", "url")
	if len(containers) == 0 || url == "" {
		return ""
	}
	served := "/ansible-service-broker"
	if strings.Contains(containers[0].Str("image"), ":v"+blueprint.LastRelease) {
		served = "/osb"
	}
	allows := func(rule apiserver.Object) bool { return slices.Contains(rule.Strings("nonResourceURLs"), served+"/*") }
	switch {
	case !strings.HasSuffix(strings.TrimSuffix(url, "/"), served):
		return "the Ansible broker serves " + served + ", and the catalog asks at " + url
	case !slices.ContainsFunc(w.Store.Get(apiserver.ClusterRoles, "", "asb-access").List("rules"), allows):
		return "the Ansible broker serves " + served + ", which the role asb-access does not allow"
	}
	return ""
}
