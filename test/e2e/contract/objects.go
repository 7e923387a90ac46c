package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/kube"
)

var (
	sccs         = kube.ResourceOf("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints")
	clusterRoles = kube.ResourceOf("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles")
	jobs         = kube.ResourceOf("batch/v1", "Job", "jobs")
	routes       = kube.ResourceOf("route.openshift.io/v1", "Route", "routes")
	services     = kube.ResourceOf("v1", "Service", "services")
)

// collections wants each list that okdup reads to be served, and named by discovery.
func (s suite) collections() {
	for groupVersion, plurals := range map[string][]string{
		"/api/v1":                              {"configmaps", "namespaces", "nodes", "persistentvolumeclaims", "persistentvolumes", "pods", "replicationcontrollers", "secrets", "serviceaccounts", "services"},
		"/apis/apiregistration.k8s.io/v1beta1": {"apiservices"},
		"/apis/apps/v1":                        {"daemonsets", "deployments", "replicasets", "statefulsets"},
		"/apis/apps.openshift.io/v1":           {"deploymentconfigs"},
		"/apis/batch/v1":                       {"jobs"},
		"/apis/certificates.k8s.io/v1beta1":    {"certificatesigningrequests"},
		"/apis/image.openshift.io/v1":          {"imagestreams"},
		"/apis/network.openshift.io/v1":        {"hostsubnets"},
		"/apis/policy/v1beta1":                 {"poddisruptionbudgets"},
		"/apis/rbac.authorization.k8s.io/v1":   {"clusterrolebindings", "clusterroles", "rolebindings"},
		"/apis/route.openshift.io/v1":          {"routes"},
		"/apis/security.openshift.io/v1":       {"securitycontextconstraints"},
		"/apis/template.openshift.io/v1":       {"templates"},
	} {
		discovered := s.get(groupVersion).List("resources")
		for _, plural := range plurals {
			i := slices.IndexFunc(discovered, func(r api.Object) bool { return r.Str("name") == plural })
			if i < 0 {
				s.Errorf("%s does not name %s", groupVersion, plural)
			} else if kind := s.get(groupVersion + "/" + plural + "?limit=500").Kind(); kind != discovered[i].Kind()+"List" {
				s.Errorf("%s are a %s", plural, kind)
			}
		}
	}
	if !slices.ContainsFunc(s.get("/apis").List("groups"), func(group api.Object) bool { return group.Str("name") == "apps.openshift.io" }) {
		s.Error("/apis does not name OpenShift's groups")
	}
	if route := s.get(routes.Ref("default", "docker-registry").Path()); route.Str("spec", "tls", "termination") != "passthrough" {
		s.Errorf("the registry's route is %s", route.JSON())
	}
}

func (s suite) deletions() {
	ctx, ns := s.Context(), s.namespace("deletions")
	s.must(s.create(kube.Deployments.In(ns), `{metadata: {name: web}, spec: {replicas: 1, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`))
	first := s.readyPods(ns, "app=web", 1)[0].Metadata
	path := kube.Pods.Ref(ns, first.Name).Path()
	_ = s.api.Delete(ctx, path, kube.DeleteOptions{Only: kube.Preconditions{UID: "of-an-earlier-pod"}}) // the pod shows the outcome
	if s.get(path).Terminating() {
		s.Error("a deletion for another UID took the pod")
	}
	s.must(s.api.Delete(ctx, path, kube.DeleteOptions{GracePeriodSeconds: new(0), Only: kube.Preconditions{UID: first.UID}}))
	s.refused(http.StatusNotFound, "a pod deleted with no grace", s.api.Get(ctx, path, new(any)))
	s.must(s.api.Delete(ctx, path, kube.DeleteOptions{}))

	s.readyPods(ns, "app=web", 1)
	deployment := kube.Deployments.Ref(ns, "web").Path()
	s.must(s.api.Delete(ctx, deployment, kube.DeleteOptions{PropagationPolicy: "Background"}))
	s.refused(http.StatusNotFound, "an owner deleted in the background", s.api.Get(ctx, deployment, new(any)))
	s.readyPods(ns, "app=web", 0)
}

// addOnObjects holds the writes with which the console, the catalog, its brokers and the examples are updated.
func (s suite) addOnObjects() {
	ctx, ns := s.Context(), s.namespace("add-ons")
	s.must(s.create(clusterRoles.In(""), "{metadata: {name: broker}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}"))
	role := clusterRoles.Ref("", "broker").Path()
	s.must(s.api.Patch(ctx, role, []kube.PatchOp{{Op: "add", Path: "/rules/-", Value: parse("{apiGroups: [automationbroker.io], resources: [bundles], verbs: ['*']}")}}))
	if rules := s.get(role).List("rules"); len(rules) != 2 {
		s.Errorf("the rules are %v", rules)
	}

	s.refused(http.StatusUnprocessableEntity, "a job that always restarts",
		s.create(jobs.In(ns), "{metadata: {name: once}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}"))
	s.must(s.create(services.In(ns), "{metadata: {name: broker}, spec: {ports: [{name: a, port: 1338}]}}"))
	service := services.Ref(ns, "broker").Path()
	s.must(s.api.Patch(ctx, service, []kube.PatchOp{{Op: "add", Path: "/spec/ports/-", Value: parse("{name: b, port: 1337}")}}))
	s.refused(http.StatusUnprocessableEntity, "a service replaced without its address",
		s.api.Replace(ctx, service, parse("{metadata: {name: broker}, spec: {ports: [{name: a, port: 1338}]}}")))

	const template = "{apiVersion: template.openshift.io/v1, kind: Template, metadata: {name: example}, objects: [{apiVersion: v1, kind: Service, metadata: {name: '${NAME}'}}], message: %s}"
	s.must(s.create(kube.Templates.In(ns), fmt.Sprintf(template, "old")))
	s.refused(http.StatusConflict, "a second template of one name", s.create(kube.Templates.In(ns), fmt.Sprintf(template, "old")))
	example := kube.Templates.Ref(ns, "example").Path()
	newer := parse(fmt.Sprintf(template, "new"))
	s.refused(http.StatusUnprocessableEntity, "a template replaced with no version", s.api.Replace(ctx, example, newer))
	newer.Set(s.get(example).Str("metadata", "resourceVersion"), "metadata", "resourceVersion")
	s.must(s.api.Replace(ctx, example, newer))

	console := kube.Deployments.Ref("openshift-web-console", "webconsole").Path()
	s.must(s.api.Merge(ctx, console, parse("spec: {template: {metadata: {annotations: {restarted: 'yes'}}}}")))
	s.eventually(func(context.Context) error {
		now := s.get(console)
		if status := now.Map("status"); status.Int("observedGeneration") != now.Int("metadata", "generation") || status.Int("updatedReplicas") != 1 || status.Int("replicas") != 1 {
			return errors.New("the console has " + string(status.JSON()))
		}
		return nil
	})
}
