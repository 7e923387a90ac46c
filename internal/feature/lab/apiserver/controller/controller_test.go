package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// cluster has ready nodes n1, n2, ... of one core each. The test plays their kubelets.
type cluster struct {
	*apitest.Cluster
	manager *controller.Manager
}

func start(t testing.TB, nodes int, manifests string) *cluster {
	c := &cluster{Cluster: apitest.New(t, manifests)}
	for i := 1; i <= nodes; i++ {
		c.Must(c.Admin.CreateAll(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {host: n%[1]d}},
			status: {allocatable: {cpu: 1, pods: 250}, conditions: [{type: Ready, status: "True"}]}}`, i)))
	}
	c.manager = c.Control(controller.Config{})
	return c
}

// workload writes a manifest named w, with more fields for its spec, its pod and its container.
func workload(kind, spec, pod, container string) string {
	apiVersion := "extensions/v1beta1"
	if kind == "DeploymentConfig" {
		apiVersion = "apps.openshift.io/v1"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: default, name: w}, spec: {%s template: "+
		"{metadata: {labels: {app: w}}, spec: {%s containers: [{name: c, image: old, %s}]}}}}\n", apiVersion, kind, spec, pod, container)
}

func (c *cluster) set(r *api.Resource, name string, value any, path ...string) {
	namespace := map[bool]string{true: "default"}[r.Namespaced]
	_, err := c.Admin.Update(r, namespace, name, func(object api.Object) { object.Set(value, path...) })
	c.Must(err)
	c.manager.Settle()
}

func (c *cluster) changeImage(r *api.Resource) {
	container := c.Get(r, "default", "w").List("spec", "template", "spec", "containers")[0].Clone()
	container["image"] = "new"
	c.set(r, "w", []api.Object{container}, "spec", "template", "spec", "containers")
}

// tick starts or removes every pod that is waiting for it, and reports whether there was one.
func (c *cluster) tick() bool {
	before := c.Revision()
	for _, pod := range c.List(api.Pods, "") {
		var err error
		if pod.Terminating() {
			err = c.Admin.Delete(api.Pods, pod.Namespace(), pod.Name(), api.DeleteOptions{Now: true})
		} else if pod.Str("spec", "nodeName") != "" && !pod.Ready() {
			_, err = c.Admin.UpdateStatus(api.Pods, pod.Namespace(), pod.Name(), func(pod api.Object) { pod.SetCondition("Ready", "True", "", "") })
		}
		if !api.IsNotFound(err) {
			c.Must(err)
		}
	}
	c.manager.Settle()
	return c.Revision() != before
}

// run ticks until nothing moves, and returns the fewest pods that were serving on the way.
func (c *cluster) run() int {
	fewest := c.serving()
	for c.tick() {
		fewest = min(fewest, c.serving())
	}
	return fewest
}

func (c *cluster) serving() int {
	return len(slices.DeleteFunc(c.List(api.Pods, ""), func(pod api.Object) bool { return pod.Terminating() || !pod.Ready() }))
}

func (c *cluster) pods() string {
	var pods []string
	for _, pod := range c.List(api.Pods, "") {
		pods = append(pods, pod.Str("spec", "nodeName")+":"+pod.List("spec", "containers")[0].Str("image"))
	}
	slices.Sort(pods)
	return strings.Join(pods, " ")
}

func TestDaemonSetPlacement(t *testing.T) {
	c := start(t, 4, "")
	c.set(api.Nodes, "n1", true, "spec", "unschedulable")
	c.set(api.Nodes, "n2", "yes", "metadata", "labels", "held")
	c.set(api.Nodes, "n3", []api.Object{{"key": "k", "effect": "NoSchedule"}}, "spec", "taints")
	c.Must(c.Admin.CreateAll(workload("DaemonSet", "", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
		{nodeSelectorTerms: [{matchExpressions: [{key: held, operator: DoesNotExist}]}]}}},`, "")))
	c.run()
	apitest.Equal(t, "pods", c.pods(), "n1:old n4:old")
	apitest.Equal(t, "owner", c.PodsOn("n1")[0].List("metadata", "ownerReferences")[0].Str("apiVersion"), "extensions/v1beta1")
	c.set(api.Nodes, "n2", nil, "metadata", "labels", "held")
	c.set(api.Nodes, "n4", "yes", "metadata", "labels", "held")
	c.run()
	apitest.Equal(t, "pods after relabelling", c.pods(), "n1:old n2:old")

	c.changeImage(api.DaemonSets)
	c.Must(c.Admin.Delete(api.Pods, "default", c.PodsOn("n2")[0].Name(), api.DeleteOptions{}))
	c.run()
	apitest.Equal(t, "pods under OnDelete", c.pods(), "n1:old n2:new")
	apitest.Equal(t, "status", string(c.Get(api.DaemonSets, "default", "w").Map("status").JSON()), `{"currentNumberScheduled":2,`+
		`"desiredNumberScheduled":2,"numberAvailable":2,"numberMisscheduled":0,"numberReady":2,"observedGeneration":2,"updatedNumberScheduled":1}`)
}

func TestDaemonSetWaitsForItsConstraint(t *testing.T) {
	c := start(t, 1, workload("DaemonSet", "", "hostPID: true,", ""))
	apitest.Equal(t, "pods", c.pods(), "")
	apitest.Contains(t, c.List(api.Events, "default")[0].Str("message"), "Host PID is not allowed")
	c.Must(c.Admin.GrantSCC("privileged", "system:serviceaccount:default:default"))
	c.manager.Settle()
	apitest.Equal(t, "pods", c.pods(), "n1:old")
}

func TestRolloutsKeepTheirMinimum(t *testing.T) {
	for _, test := range []struct {
		resource        *api.Resource
		spec, container string
		fewest          int
	}{
		{api.DaemonSets, "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}},", "", 2},
		{api.Deployments, "replicas: 4,", "", 3},
		{api.Deployments, "replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}},", "", 4},
		{api.Deployments, "replicas: 4, strategy: {type: Recreate},", "", 0},
		{api.DeploymentConfigs, "replicas: 4,", "", 3},
		{api.DeploymentConfigs, "replicas: 4,", "ports: [{containerPort: 80, hostPort: 80}]", 3},
		{api.DeploymentConfigs, "replicas: 4, strategy: {type: Recreate},", "", 0},
	} {
		manifest := workload(test.resource.Kind, test.spec, "", test.container)
		c := start(t, 4, manifest)
		c.Must(c.Admin.GrantSCC("hostnetwork", "system:serviceaccount:default:default"))
		c.manager.Settle()
		c.run()
		c.changeImage(test.resource)
		apitest.Equal(t, "fewest serving for "+manifest, c.run(), test.fewest)
		apitest.Equal(t, "pods for "+manifest, c.pods(), "n1:new n2:new n3:new n4:new")
		apitest.Equal(t, "observedGeneration", c.Get(test.resource, "default", "w").Int("status", "observedGeneration"), 2)

		revision := c.Revision()
		c.manager.Stop()
		c.manager = c.Control(controller.Config{})
		apitest.Equal(t, "revision after a restart of the controllers", c.Revision(), revision)
		c.Must(c.Admin.Delete(test.resource, "default", "w", api.DeleteOptions{}))
		c.manager.Settle()
		c.run()
		apitest.Equal(t, "pods after deleting their owner", c.pods(), "")
	}
}

func TestDeploymentConfigPhases(t *testing.T) {
	c := start(t, 1, workload("DeploymentConfig", "replicas: 1,", "", ""))
	state := func() string {
		config := c.Get(api.DeploymentConfigs, "default", "w")
		name := fmt.Sprint("w-", config.Int("status", "latestVersion"))
		phase := c.Get(api.ReplicationControllers, "default", name).Annotation("openshift.io/deployment.phase")
		return name + " " + phase + " " + config.Condition("Progressing").Str("reason")
	}
	c.run()
	c.changeImage(api.DeploymentConfigs)
	apitest.Equal(t, "during", state(), "w-2 Running ReplicationControllerUpdated")
	c.run()
	apitest.Equal(t, "after", state(), "w-2 Complete NewReplicationControllerAvailable")

	c.set(api.DeploymentConfigs, "w", "nowhere", "spec", "template", "spec", "nodeSelector", "host")
	c.set(api.DeploymentConfigs, "w", -1, "spec", "strategy", "rollingParams", "timeoutSeconds")
	c.run()
	apitest.Equal(t, "out of time", state()+" "+c.pods(), "w-3 Failed ProgressDeadlineExceeded n1:new")

	c = start(t, 1, workload("DeploymentConfig", "replicas: 1, triggers: [],", "", ""))
	apitest.Equal(t, "pods with no trigger", c.pods(), "")
}

func TestNewSelectorStrandsOldPods(t *testing.T) {
	c := start(t, 1, workload("Deployment", "", "", ""))
	c.run()
	spec := c.Get(api.Deployments, "default", "w").Map("spec").Clone()
	spec.Set("x", "selector", "matchLabels", "added")
	spec.Set("x", "template", "metadata", "labels", "added")
	c.set(api.Deployments, "w", spec, "spec")
	c.run()
	apitest.Equal(t, "pods", c.pods(), "n1:old n1:old")
}

func TestScheduler(t *testing.T) {
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: w}}}]}},"
	for _, test := range []struct{ pod, container, reason string }{
		{"", "resources: {requests: {cpu: 600m}}", "1 Insufficient cpu"},
		{"", "ports: [{containerPort: 80, hostPort: 80}]", "1 PodFitsHostPorts"},
		{apart, "", "1 MatchInterPodAffinity"},
	} {
		c := start(t, 3, "")
		c.Must(c.Admin.GrantSCC("hostnetwork", "system:serviceaccount:default:default"))
		c.set(api.Nodes, "n2", true, "spec", "unschedulable")
		c.set(api.Nodes, "n3", []api.Object{{"key": "k", "effect": "NoSchedule"}}, "spec", "taints")
		c.Must(c.Admin.CreateAll(workload("ReplicaSet", "replicas: 2,", test.pod, test.container)))
		c.manager.Settle()
		apitest.Equal(t, "pods", c.pods(), ":old n1:old")
		apitest.Contains(t, fmt.Sprint(c.List(api.Pods, "")), test.reason)
		c.set(api.Nodes, "n2", false, "spec", "unschedulable")
		apitest.Equal(t, "pods after an uncordon", c.pods(), "n1:old n2:old")
	}
}

func TestBudgetPacesEvictions(t *testing.T) {
	for _, limit := range []string{"minAvailable: 2", "minAvailable: 60%", "maxUnavailable: 1"} {
		c := start(t, 3, workload("Deployment", "replicas: 3,", "", "")+
			"---\n{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {namespace: default, name: b}, spec: {selector: {matchLabels: {app: w}}, "+limit+"}}")
		c.run()
		pods := c.List(api.Pods, "")
		c.Must(c.Admin.Evict("default", pods[0].Name(), api.DeleteOptions{}))
		c.manager.Settle()
		apitest.Contains(t, fmt.Sprint(c.Admin.Evict("default", pods[1].Name(), api.DeleteOptions{})), "disruption budget")
		c.run()
		c.Must(c.Admin.Evict("default", pods[1].Name(), api.DeleteOptions{}))
	}
}

func TestCertificateRequests(t *testing.T) {
	c := start(t, 0, "")
	file := func(name string, user api.User, usage string, hosts ...string) {
		request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "system:node:n1", Groups: []string{"system:nodes"}, Hosts: hosts})
		c.Must(err)
		_, err = c.As(user).Create(api.Object{"apiVersion": api.CSRs.Versions[0], "kind": api.CSRs.Kind, "metadata": api.Object{"name": name},
			"spec": api.Object{"request": request, "usages": []string{"digital signature", "key encipherment", usage}}})
		c.Must(err)
	}
	file("master", api.Admin, "client auth")
	file("serving", api.Admin, "server auth", "n1")
	file("worker", api.NodeUser("n1"), "client auth")
	state := func() (text string) {
		c.manager.Settle()
		for _, csr := range c.List(api.CSRs, "") {
			text += fmt.Sprintf("%s:%t,%t ", csr.Name(), csr.Condition("Approved") != nil, csr.Str("status", "certificate") != "")
		}
		return text
	}
	apitest.Equal(t, "approved and issued with no signer", state(), "master:true,false serving:false,false worker:false,false ")
	c.manager.Stop()
	c.manager = c.Control(controller.Config{Signer: c.CA})
	apitest.Equal(t, "approved and issued", state(), "master:true,true serving:false,false worker:false,false ")
}

func TestImageTriggerFillsABlankImage(t *testing.T) {
	c := start(t, 1, strings.Replace(workload("DaemonSet", "", "", ""), "image: old", "image: ' '", 1))
	c.set(api.DaemonSets, "w", `[{"from":{"kind":"ImageStreamTag","name":"s:1"},"fieldPath":"spec.template.spec.containers[?(@.name==\"c\")].image"}]`,
		"metadata", "annotations", "image.openshift.io/triggers")
	apitest.Equal(t, "pods", c.pods(), "")
	c.Must(c.Admin.CreateAll("{apiVersion: image.openshift.io/v1, kind: ImageStreamTag, metadata: {namespace: default, name: 's:1'}, tag: {from: {kind: DockerImage, name: tagged}}}"))
	c.manager.Settle()
	apitest.Equal(t, "pods", c.pods(), "n1:tagged")
}

func TestNamespaceLifecycle(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {namespace: p, generateName: a-}, spec: {containers: [{name: c, image: i}]}}"
	c := start(t, 1, "{apiVersion: v1, kind: Namespace, metadata: {name: p}}\n---\n"+pod)
	user, _ := c.UserOfToken(c.Token("p", "default"))
	apitest.Equal(t, "the token's user", user.Name, "system:serviceaccount:p:default")
	c.Must(c.Admin.Delete(api.Namespaces, "", "p", api.DeleteOptions{}))
	c.manager.Settle()
	apitest.Contains(t, fmt.Sprint(c.Admin.CreateAll(pod)), "being terminated")
	c.run()
	for key := range c.Dump() {
		if strings.Contains(key+"/", "/p/") {
			t.Errorf("%s is left", key)
		}
	}
}

// BenchmarkLargeCluster starts a DaemonSet and 100 Deployments of 100 pods on 2,000 nodes.
func BenchmarkLargeCluster(b *testing.B) {
	manifests := workload("DaemonSet", "", "", "")
	for i := range 100 {
		manifests += strings.ReplaceAll(workload("Deployment", "replicas: 100,", "", ""), ": w}", fmt.Sprintf(": w%d}", i))
	}
	for b.Loop() {
		c := start(b, 2000, manifests)
		c.run()
		apitest.Equal(b, "serving", c.serving(), 12000)
	}
}
