package loss

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/kube"
)

// BoundPods has the UID of each pod that has a node. After a restore, a kubelet deletes every other pod with its volumes.
func BoundPods(values etcd.Values) map[string]bool {
	bound := map[string]bool{}
	for _, pod := range podsIn(values) {
		if text(pod.body, "spec.nodeName") != "" {
			bound[string(pod.meta.UID)] = true
		}
	}
	return bound
}

// ForgottenPods lists the present pods that a restore deletes. Each has only the fields needed to find its emptyDirs.
func ForgottenPods(then, now etcd.Values) ([]*kube.Pod, error) {
	kept := BoundPods(then)
	var pods []*kube.Pod
	for _, o := range podsIn(now) {
		if kept[string(o.meta.UID)] || o.annotated("kubernetes.io/config.mirror") {
			continue
		}
		// Protobuf nests what JSON has inline.
		for _, volume := range children(o.body, "spec.volumes") {
			if emptyDir := child(volume, "volumeSource.emptyDir"); emptyDir != nil {
				volume["emptyDir"] = emptyDir
			}
		}
		o.body["metadata"] = o.meta
		pod := &kube.Pod{}
		encoded, err := json.Marshal(o.body)
		if err == nil {
			err = json.Unmarshal(encoded, pod)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.ID, err)
		}
		pods = append(pods, pod)
	}
	return pods, nil
}

func podsIn(values etcd.Values) (pods []*object) {
	for key, value := range values {
		if !strings.Contains(key, "/pods/") {
			continue
		}
		if o := decode(key, value); o.Kind == "Pod" {
			pods = append(pods, o)
		}
	}
	return pods
}
