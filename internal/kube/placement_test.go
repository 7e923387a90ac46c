package kube

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

// decode lays each text over the ones before it.
func decode[T any](t rapid.TB, texts ...string) (object T) {
	t.Helper()
	for _, text := range texts {
		must(t, yaml.Unmarshal([]byte(text), &object))
	}
	return object
}

func decodePod(t rapid.TB, texts ...string) Pod {
	t.Helper()
	return Pod(decode[plainPod](t, append([]string{"spec: {hostNetwork: false}"}, texts...)...))
}

const (
	roomyNode = "{metadata: {name: other, labels: {zone: a, rank: '5'}}, status: {allocatable: {cpu: '1', memory: 1Gi, pods: '9'}, conditions: [{type: Ready, status: 'True'}]}}"
	movingPod = "{metadata: {namespace: shop, labels: {app: web}}, spec: {nodeName: drained}}"
)

func requesting(list, requests string) string {
	return fmt.Sprintf("spec: {%s: [{resources: {requests: {%s}}}]}", list, requests)
}

func TestStranded(t *testing.T) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	terms := func(list string) string {
		return "spec: {affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [" + list + "]}}}}"
	}
	shunning := func(more string) string {
		return "spec: {affinity: {podAntiAffinity: {" + required + ": [{labelSelector: {matchLabels: {app: web}}" + more + "}]}}}"
	}
	port := func(protocol string) string {
		return "spec: {containers: [{ports: [{hostPort: 53, protocol: " + protocol + "}]}]}"
	}
	const tainted, elsewhere = "spec: {taints: [{key: k, value: v, effect: NoSchedule}]}", "metadata: {namespace: blog}"
	for name, c := range map[string]struct {
		pod, node, neighbour string
		stranded             int
	}{
		"room":                       {},
		"cordoned":                   {node: "spec: {unschedulable: true}", stranded: 1},
		"not ready":                  {node: "status: {conditions: []}", stranded: 1},
		"selected":                   {pod: "spec: {nodeSelector: {zone: a}}"},
		"not selected":               {pod: "spec: {nodeSelector: {zone: b}}", stranded: 1},
		"the second term":            {pod: terms("{matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}, {matchExpressions: [{key: rank, operator: Gt, values: ['4']}]}")},
		"an empty term":              {pod: terms("{}"), stranded: 1},
		"tainted":                    {node: tainted, stranded: 1},
		"tolerated":                  {node: tainted, pod: "spec: {tolerations: [{operator: Exists}]}"},
		"another value tolerated":    {node: tainted, pod: "spec: {tolerations: [{key: k, value: w}]}", stranded: 1},
		"a mere preference":          {node: "spec: {taints: [{key: k, effect: PreferNoSchedule}]}"},
		"just enough CPU":            {pod: requesting("containers", "cpu: 500m"), neighbour: requesting("containers", "cpu: '0.5'")},
		"too little memory":          {pod: requesting("containers", "memory: 1G"), neighbour: requesting("containers", "memory: 100Mi"), stranded: 1},
		"a large init container":     {pod: requesting("initContainers", "cpu: '2'"), stranded: 1},
		"too many pods":              {node: "status: {allocatable: {pods: '1'}}", stranded: 1},
		"a port is taken":            {pod: port("TCP"), neighbour: port("TCP"), stranded: 1},
		"a finished pod's port":      {pod: port("TCP"), neighbour: port("TCP") + "\nstatus: {phase: Failed}"},
		"another protocol":           {pod: port("TCP"), neighbour: port("UDP")},
		"it shuns the neighbour":     {pod: shunning(""), stranded: 1},
		"the neighbour shuns it":     {neighbour: shunning(""), stranded: 1},
		"in another namespace":       {pod: shunning(""), neighbour: elsewhere},
		"in a named namespace":       {pod: shunning(", namespaces: [blog]"), neighbour: elsewhere, stranded: 1},
		"a DaemonSet's pod stays":    {node: tainted, pod: "metadata: {ownerReferences: [{apiVersion: extensions/v1beta1, kind: DaemonSet, controller: true}]}"},
		"a static pod stays as well": {node: tainted, pod: "metadata: {annotations: {kubernetes.io/config.mirror: x}}"},
	} {
		nodes := []Node{decode[Node](t, roomyNode, "metadata: {name: drained}"), decode[Node](t, roomyNode, c.node)}
		pods := []Pod{decodePod(t, movingPod, c.pod), decodePod(t, movingPod, "spec: {nodeName: other}", c.neighbour)}
		apitest.Equal(t, name, len(NewPlacement(nodes, pods).Stranded("drained")), c.stranded)
	}
}

func TestMovedPodsUseUpTheRoom(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		count, others, milli := rapid.IntRange(0, 12).Draw(t, "pods"), rapid.IntRange(0, 3).Draw(t, "nodes"), rapid.IntRange(1, 1100).Draw(t, "CPU")
		var nodes []Node
		for i := range others {
			nodes = append(nodes, decode[Node](t, roomyNode, fmt.Sprintf("metadata: {name: n%d}", i)))
		}
		var pods []Pod
		for range count {
			pods = append(pods, decodePod(t, movingPod, requesting("containers", fmt.Sprintf("cpu: %dm", milli))))
		}
		if got, want := len(NewPlacement(nodes, pods).Stranded("drained")), max(0, count-others*min(9, 1000/milli)); got != want {
			t.Fatalf("%d are stranded, want %d", got, want)
		}
	})
}

func TestBudgetCovers(t *testing.T) {
	pod := decodePod(t, movingPod)
	for budget, want := range map[string]bool{
		"{metadata: {namespace: shop}, spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}}": true,
		"{metadata: {namespace: blog}, spec: {selector: {matchLabels: {app: web}}}}":                          false,
		"{metadata: {namespace: shop}, spec: {selector: {}}}":                                                 false,
		"{metadata: {namespace: shop}}":                                                                       false,
	} {
		apitest.Equal(t, budget, new(decode[DisruptionBudget](t, budget)).Covers(&pod), want)
	}
}

func TestWhatAWaitIsStuckOn(t *testing.T) {
	const done = "{metadata: {generation: 2}, spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}}"
	must(t, new(decode[Workload](t, done)).RolledOut())
	for status, want := range map[string]string{
		"observedGeneration: 1": "has not seen", "updatedReplicas: 1": "1 new pods of 2", "replicas: 3": "1 old ones", "availableReplicas: 1": "1 of 2 pods available",
	} {
		refused(t, new(decode[Workload](t, done, "status: {"+status+"}")).RolledOut(), want)
	}
	for status, want := range map[string]string{
		"phase: Running": "Running, not ready",
		"containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]":                           "ErrImagePull",
		"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]": "Unschedulable full",
	} {
		apitest.Equal(t, status, new(decodePod(t, "status: {"+status+"}")).State(), want)
	}
}
