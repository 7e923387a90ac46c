package apiserver_test

import (
	"fmt"
	"testing"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func TestCertificates(t *testing.T) {
	cluster, admin := start(t, "")
	with := func(pair pki.Pair) *apitest.Caller {
		return cluster.Caller(pki.NewKubeconfig(admin.URL, cluster.CA.Cert, "u", pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}))
	}
	subject := pki.Subject{CommonName: "u", Groups: []string{"system:masters"}, Client: true}
	with(cluster.CA.Issue(subject)).Expect(200, "GET "+pods, "")
	with(pki.NewCA("other").Issue(subject)).Expect(401, "GET "+pods, "")
	subject.Lifetime = -time.Hour
	with(cluster.CA.Issue(subject)).Expect(401, "GET "+pods, "")
	with(pki.Pair{}).Expect(403, "GET "+pods, "")
	with(pki.Pair{}).Expect(200, "GET /healthz/ready", "")
}

func TestNodesKeepToTheirOwn(t *testing.T) {
	cluster, admin := start(t, pod("a1", "n1")+pod("a2", "n2"))
	node := cluster.Caller(cluster.Kubeconfig(admin.URL, api.NodeUser("n1")))
	node.Expect(201, "POST /api/v1/nodes", `{"metadata":{"name":"n1"}}`)
	node.Expect(403, "POST /api/v1/nodes", `{"metadata":{"name":"n2"}}`)
	node.Expect(200, "DELETE "+pods+"/a1", "")
	node.Expect(403, "DELETE "+pods+"/a2", "")
	node.Expect(403, "GET /api/v1/namespaces/default/secrets/s", "")
	node.Expect(403, "PUT "+csrs+"/r/approval", "{}")
	node.Expect(404, "GET /api/v1/namespaces/openshift-node/configmaps/group", "")
}

func TestTokensGetOnlyWhatBindingsGive(t *testing.T) {
	cluster, admin := start(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: openshift-node, name: sync}}\n---\n"+
		"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-node, name: group}}")
	cluster.Control(controller.Config{})
	// The node itself may read the ConfigMap, but its certificate gives way to the token.
	config := cluster.Kubeconfig(admin.URL, api.NodeUser("n1"))
	config.Users[0].User.Token = cluster.Token("openshift-node", "sync")
	sync := cluster.Caller(config)
	const group = "GET /api/v1/namespaces/openshift-node/configmaps/group"
	const bind = "POST /apis/authorization.openshift.io/v1/namespaces/openshift-node/rolebindings"
	const binding = `{"metadata":{"name":%q},"roleRef":{"name":"system:node-config-reader","namespace":%q},"subjects":[{"kind":"ServiceAccount","name":"sync"}]}`
	sync.Expect(403, group, "")
	admin.Expect(201, bind, fmt.Sprintf(binding, "to-no-such-cluster-role", ""))
	sync.Expect(403, group, "")
	shown := admin.Expect(201, bind, fmt.Sprintf(binding, "reader", "openshift-node"))
	sync.Expect(200, group, "")
	sync.Expect(403, "GET /api/v1/namespaces/openshift-node/configmaps", "")

	apitest.Equal(t, "userNames", fmt.Sprint(shown.Strings("userNames")), "[system:serviceaccount:openshift-node:sync]")
	const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/openshift-node/rolebindings/reader"
	apitest.Equal(t, "the same binding", admin.Expect(200, "GET "+rbac, "").Str("roleRef", "kind"), "Role")
	admin.Expect(422, "PATCH "+rbac+mergePatch, `{"roleRef":{"name":"other"}}`)
	admin.Expect(200, "DELETE /api/v1/namespaces/openshift-node/serviceaccounts/sync", "")
	sync.Expect(401, group, "")
}

func TestConstraintsDependOnTheServiceAccount(t *testing.T) {
	const manifest = "{apiVersion: v1, kind: Pod, metadata: {namespace: default, generateName: p-}, spec: {%s containers: [{name: c, image: i, %s}]}}"
	for _, c := range []struct{ pod, container, needs string }{
		{"hostNetwork: true,", "", "hostnetwork"},
		{"hostPID: true,", "", "hostaccess"},
		{"volumes: [{name: v, hostPath: {path: /}}],", "", "hostmount-anyuid"},
		{"", "securityContext: {privileged: true}", "privileged"},
		{"", "securityContext: {runAsUser: 0}", "anyuid"},
		{"", "ports: [{containerPort: 80, hostPort: 80}]", "hostnetwork"},
	} {
		cluster := apitest.New(t, "")
		controllers := cluster.As(api.ServiceAccountUser("openshift-infra", "controllers"))
		text := fmt.Sprintf(manifest, c.pod, c.container)
		apitest.Contains(t, fmt.Sprint(controllers.CreateAll(text)), "unable to validate against any security context constraint")
		cluster.Must(cluster.Admin.GrantSCC(c.needs, "system:serviceaccount:default:default"))
		cluster.Must(controllers.CreateAll(text))
		apitest.Equal(t, text, cluster.List(api.Pods, "")[0].Annotation("openshift.io/scc"), c.needs)
	}
}

func TestProjectNodeSelector(t *testing.T) {
	for annotations, want := range map[string]string{
		"{}":                                "map[role:compute]",
		"{openshift.io/node-selector: ''}":  "map[]",
		"{openshift.io/node-selector: a=b}": "map[a:b]",
	} {
		cluster := apitest.New(t, "{apiVersion: v1, kind: Namespace, metadata: {name: p, annotations: "+annotations+"}}")
		cluster.Admin.DefaultNodeSelector = "role=compute"
		const manifest = "{apiVersion: v1, kind: Pod, metadata: {namespace: p, name: %s}, spec: {nodeSelector: %s, containers: [{name: c, image: i}]}}"
		cluster.Must(cluster.Admin.CreateAll(fmt.Sprintf(manifest, "a", "{}")))
		apitest.Equal(t, annotations, fmt.Sprint(cluster.Get(api.Pods, "p", "a").StringMap("spec", "nodeSelector")), want)
		refused := cluster.Admin.CreateAll(fmt.Sprintf(manifest, "b", "{role: infra}")) != nil
		apitest.Equal(t, "a conflicting selector refused", refused, annotations == "{}")
	}
}
