package audit

import (
	"slices"

	"github.com/okdup/okdup/internal/lab/apiserver"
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
