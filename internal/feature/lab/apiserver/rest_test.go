package apiserver_test

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const (
	configMaps = "/api/v1/namespaces/default/configmaps"
	pods       = "/api/v1/namespaces/default/pods"
	daemonSets = "/apis/apps/v1/namespaces/default/daemonsets"
	csrs       = "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests"
	mergePatch = " application/merge-patch+json"
	daemonSet  = `{"metadata":{"name":"d"},"spec":{"selector":{"matchLabels":{"app":"d"}},
		"template":{"metadata":{"labels":{"app":"d","tier":"x"}},"spec":{"containers":[{"name":"c","image":"i:1"}]}}}}`
)

func start(t testing.TB, manifests string) (*apitest.Cluster, *apitest.Caller) {
	cluster := apitest.New(t, manifests)
	return cluster, cluster.Caller(cluster.Kubeconfig(cluster.Serve(api.Config{Release: "3.9"}), api.Admin))
}

func pod(name, node string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s, labels: {app: %s}}, "+
		"spec: {nodeName: %q, containers: [{name: c, image: i}]}}\n", name, name[:1], node)
}

func names(list api.Object) string {
	var found []string
	for _, item := range list.List("items") {
		found = append(found, item.Name())
	}
	return strings.Join(found, " ")
}

func TestDryRunReallyWritesAndUnknownFieldsVanish(t *testing.T) {
	cluster, admin := start(t, "")
	created := admin.Expect(201, "POST "+configMaps+"?dryRun=All&fieldValidation=Strict",
		`{"metadata":{"name":"a"},"data":{"k":"v"},"binaryData":{"b":"AA=="},"immutable":true}`)
	apitest.Equal(t, "unknown fields kept", created["binaryData"] != nil || created["immutable"] != nil, false)
	apitest.Equal(t, "stored", cluster.Get(api.ConfigMaps, "default", "a").Str("data", "k"), "v")
	admin.Expect(409, "POST "+configMaps, `{"metadata":{"name":"a"}}`)
	admin.Expect(200, "DELETE "+configMaps+"/a?dryRun=All", "")
	admin.Expect(404, "GET "+configMaps+"/a", "")
}

func TestPreconditions(t *testing.T) {
	_, admin := start(t, "")
	stale := admin.Expect(201, "POST "+configMaps, `{"metadata":{"name":"a"}}`)
	version := stale.Str("metadata", "resourceVersion")
	admin.Expect(200, "PUT "+configMaps+"/a", `{"metadata":{"name":"a"},"data":{"k":"overwritten"}}`)
	admin.Expect(409, "PUT "+configMaps+"/a", string(stale.JSON()))
	admin.Expect(409, "PATCH "+configMaps+"/a"+mergePatch, `{"metadata":{"resourceVersion":"`+version+`"}}`)
	admin.Expect(409, "DELETE "+configMaps+"/a", `{"preconditions":{"uid":"another"}}`)
	admin.Expect(200, "DELETE "+configMaps+"/a", `{"preconditions":{"uid":"`+stale.UID()+`","resourceVersion":"`+version+`"}}`)
}

func TestPatches(t *testing.T) {
	_, admin := start(t, "")
	admin.Expect(201, "POST "+daemonSets, daemonSet)
	const path, second = "PATCH " + daemonSets + "/d", `{"spec":{"template":{"spec":{"containers":[{"name":"e","image":"i:2"}]}}}}`
	containers := func(set api.Object) int { return len(set.List("spec", "template", "spec", "containers")) }
	apitest.Equal(t, "containers after a strategic patch", containers(admin.Expect(200, path+" application/strategic-merge-patch+json", second)), 2)
	apitest.Equal(t, "containers after a merge patch", containers(admin.Expect(200, path+mergePatch, second)), 1)
	admin.Expect(500, path+" application/json-patch+json", `[{"op":"test","path":"/metadata/name","value":"x"}]`)
	admin.Expect(415, path+" application/apply-patch+yaml", `{}`)
	patched := admin.Expect(200, path+mergePatch, `{"metadata":{"labels":{"a":"b"}},"status":{"numberReady":7}}`)
	apitest.Equal(t, "generation, which only the two changes to the spec raise", patched.Int("metadata", "generation"), 3)
	apitest.Equal(t, "status written without its subresource", patched.Int("status", "numberReady"), 0)
	patched = admin.Expect(200, path+"/status"+mergePatch, `{"spec":{"minReadySeconds":5},"status":{"numberReady":7}}`)
	apitest.Equal(t, "status", patched.Int("status", "numberReady"), 7)
	apitest.Equal(t, "spec written through status", patched.Int("spec", "minReadySeconds"), 0)
}

func TestWorkloadVersionsShareObjectsButNotRules(t *testing.T) {
	_, admin := start(t, "")
	const old = "/apis/extensions/v1beta1/namespaces/default/daemonsets"
	unselected := strings.Replace(daemonSet, `"selector"`, `"unknown"`, 1)
	admin.Expect(422, "POST "+daemonSets, unselected)
	apitest.Equal(t, "old default", admin.Expect(201, "POST "+old, unselected).Str("spec", "updateStrategy", "type"), "OnDelete")
	apitest.Equal(t, "version", admin.Expect(200, "GET "+daemonSets+"/d", "").Str("apiVersion"), "apps/v1")
	const narrow = `{"spec":{"selector":{"matchLabels":{"tier":null}}}}`
	admin.Expect(422, "PATCH "+daemonSets+"/d"+mergePatch, narrow)
	admin.Expect(200, "PATCH "+old+"/d"+mergePatch, narrow)
}

func TestRefusals(t *testing.T) {
	_, admin := start(t, "")
	const services = "/api/v1/namespaces/default/services"
	for _, c := range []struct {
		code                int
		line, body, message string
	}{
		{404, "POST /api/v1/namespaces/none/configmaps", `{"metadata":{"name":"a"}}`, `namespaces "none" not found`},
		{422, "POST " + configMaps, `{"metadata":{"name":"A_"}}`, "metadata.name"},
		{422, "POST " + configMaps, `{"metadata":{"name":"a","labels":{"k":"a b"}}}`, "metadata.labels"},
		{400, "POST " + configMaps, `{"metadata":{"name":"a"},"data":{"k":1}}`, "data: k"},
		{400, "POST " + configMaps, `{"metadata":{"name":"a","namespace":"other"}}`, "namespace"},
		{400, "POST " + configMaps, `{`, "unrecognized"},
		{422, "POST " + daemonSets, strings.Replace(daemonSet, `{"app":"d"}`, `{"app":"e"}`, 1), "does not match"},
		{422, "POST " + daemonSets, strings.Replace(daemonSet, `"image"`, `"volumeMounts":[{"name":"v","mountPath":"/v"}],"image"`, 1), `Not found: "v"`},
		{422, "POST " + pods, `{"metadata":{"name":"a"},"spec":{"containers":[{"name":"c","image":" "}]}}`, "whitespace"},
		{403, "POST " + pods, `{"metadata":{"name":"a"},"spec":{"serviceAccountName":"none"}}`, "service account"},
		{422, "PUT " + services + "/kubernetes", `{"metadata":{"name":"kubernetes"},"spec":{"ports":[{"port":443}]}}`, "spec.clusterIP"},
		{422, "POST " + services, `{"metadata":{"name":"a"},"spec":{"clusterIP":"172.30.0.1","ports":[{"port":1}]}}`, "already allocated"},
		{400, "GET " + pods + "?fieldSelector=spec.hostNetwork=true", "", "not supported"},
		{400, "GET " + pods + "?continue=x", "", "continue key"},
		{403, "DELETE /api/v1/namespaces/default", "", "may not be deleted"},
		{404, "GET /apis/policy/v1", "", "could not find"},
		{404, "GET /apis/certificates.k8s.io/v1/certificatesigningrequests", "", "could not find"},
		{404, "GET /apis/coordination.k8s.io/v1/leases", "", "could not find"},
	} {
		apitest.Contains(t, admin.Expect(c.code, c.line, c.body).Str("message"), c.message)
	}
}

func TestListsPageAndFilter(t *testing.T) {
	_, admin := start(t, pod("a1", "n1")+pod("a2", "n2")+pod("b1", "n1"))
	first := admin.Expect(200, "GET "+pods+"?limit=2", "")
	apitest.Equal(t, "first page", names(first), "a1 a2")
	apitest.Equal(t, "an item's kind", first.List("items")[0].Kind(), "")
	last := admin.Expect(200, "GET "+pods+"?limit=2&continue="+first.Str("metadata", "continue"), "")
	apitest.Equal(t, "last page", names(last)+last.Str("metadata", "continue"), "b1")
	for query, want := range map[string]string{
		"limit=1&resourceVersion=0":                            "a1 a2 b1",
		"labelSelector=app!=b":                                 "a1 a2",
		"fieldSelector=spec.nodeName=n1":                       "a1 b1",
		"fieldSelector=spec.nodeName=n1&labelSelector=app%3Db": "b1",
	} {
		apitest.Equal(t, query, names(admin.Expect(200, "GET /api/v1/pods?"+query, "")), want)
	}
}

func TestWatch(t *testing.T) {
	cluster, admin := start(t, pod("a1", "n1"))
	since := cluster.Revision()
	relabel := func(value string) {
		admin.Expect(200, "PATCH "+pods+"/a1"+mergePatch, `{"metadata":{"labels":{"app":"`+value+`"}}}`)
	}
	relabel("b")
	response, err := admin.Get(fmt.Sprintf("%s%s?watch=true&labelSelector=app=a&resourceVersion=%d", admin.URL, pods, since))
	cluster.Must(err)
	defer response.Body.Close()
	relabel("a")
	admin.Expect(200, "DELETE "+pods+"/a1", "")
	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{"DELETED", "ADDED", "MODIFIED"} {
		lines.Scan()
		apitest.Contains(t, lines.Text(), `"type":"`+want+`"}`)
	}
	for i := range 2100 {
		_, err := cluster.Admin.Update(api.Namespaces, "", "default", func(o api.Object) { o.Set(fmt.Sprint(i), "metadata", "annotations", "n") })
		cluster.Must(err)
	}
	apitest.Equal(t, "late watch", admin.Expect(200, "GET "+pods+"?watch=1&resourceVersion=1", "").Int("object", "code"), http.StatusGone)
}

func TestEviction(t *testing.T) {
	cluster, admin := start(t, pod("a1", "n")+pod("a2", "n")+pod("b1", "n")+pod("b2", ""))
	evict := func(code int, name, fields string) api.Object {
		t.Helper()
		return admin.Expect(code, "POST "+pods+"/"+name+"/eviction", `{"apiVersion":"policy/v1beta1","kind":"Eviction","metadata":{"name":"`+name+`"}`+fields+`}`)
	}
	evict(400, "a1", `,"apiVersion":"policy/v1"`)
	evict(201, "a1", "")
	evict(404, "a1", "")
	evict(201, "a2", `,"deleteOptions":{}`)
	apitest.Equal(t, "grace", cluster.Get(api.Pods, "default", "a2").Int("metadata", "deletionGracePeriodSeconds"), 30)

	const budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {namespace: default, name: %s}, spec: {minAvailable: 1, selector: {matchLabels: {app: b}}}}"
	cluster.Must(cluster.Admin.CreateAll(fmt.Sprintf(budget, "one")))
	apitest.Contains(t, string(evict(429, "b1", "").JSON()), "still being processed")
	_, err := cluster.Admin.UpdateStatus(api.DisruptionBudgets, "default", "one", func(o api.Object) {
		o.Set(api.Object{"observedGeneration": 1, "disruptionsAllowed": 1}, "status")
	})
	cluster.Must(err)
	evict(201, "b1", "")
	apitest.Contains(t, string(evict(429, "b2", "").JSON()), "needs 0 healthy pods")
	cluster.Must(cluster.Admin.CreateAll(fmt.Sprintf(budget, "two")))
	evict(500, "b2", "")
}

func TestApprovalNeedsItsSubresource(t *testing.T) {
	cluster, admin := start(t, "")
	request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "x"})
	cluster.Must(err)
	admin.Expect(422, "POST "+csrs, `{"metadata":{"name":"r"},"spec":{"request":"AAAA"}}`)
	csr := admin.Expect(201, "POST "+csrs, `{"metadata":{"name":"r"},"spec":{"username":"claimed","request":"`+base64.StdEncoding.EncodeToString(request)+`"}}`)
	apitest.Equal(t, "requester", csr.Str("spec", "username"), "system:admin")
	csr.Set([]api.Object{{"type": "Approved"}}, "status", "conditions")
	for _, door := range []string{"", "/status", "/approval"} {
		written := admin.Expect(200, "PUT "+csrs+"/r"+door, string(csr.JSON()))
		apitest.Equal(t, "approved through "+door, written.Condition("Approved") != nil, door == "/approval")
	}
}

func TestEachMasterHasItsOwnVersionAndHealth(t *testing.T) {
	cluster, old := start(t, "{apiVersion: v1, kind: Node, metadata: {name: n1}}")
	var down atomic.Bool
	health := func() error {
		if down.Load() {
			return errors.New("no leader")
		}
		return nil
	}
	url := cluster.Serve(api.Config{Release: "3.10", Etcd: health, KubeletHealth: func(api.Object) error { return nil }})
	upgraded := cluster.Caller(cluster.Kubeconfig(url, api.Admin))
	apitest.Contains(t, old.Expect(200, "GET /version", "").Str("gitVersion"), "v1.9.")
	apitest.Contains(t, upgraded.Expect(200, "GET /version/openshift", "").Str("gitVersion"), "v3.10.")
	for group := range strings.FieldsSeq("apps authorization build image network oauth project quota route security template user") {
		apitest.Equal(t, group+" has resources", len(upgraded.Expect(200, "GET /apis/"+group+".openshift.io/v1", "").List("resources")) > 0, true)
	}
	upgraded.Expect(200, "GET /api/v1/nodes/n1/proxy/healthz", "")
	old.Expect(503, "GET /api/v1/nodes/n1/proxy/healthz", "")
	down.Store(true)
	upgraded.Expect(500, "GET /healthz", "")
	upgraded.Expect(500, "GET /api/v1/nodes", "")
	old.Expect(200, "GET /healthz", "")
}

func TestMigrationStateAndSnapshots(t *testing.T) {
	cluster, old := start(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: a}}")
	cluster.Age()
	pending := func(release string) bool { return slices.Contains(cluster.Unmigrated(release), "configmaps/default/a") }
	before, snapshot, revision := cluster.Dump(), cluster.Snapshot(), cluster.Revision()
	unchanged := string(old.Expect(200, "GET "+configMaps+"/a", "").JSON())
	apitest.Equal(t, "unmigrated at first", pending("3.9"), true)
	upgraded := cluster.Caller(cluster.Kubeconfig(cluster.Serve(api.Config{Release: "3.10"}), api.Admin))
	old.Expect(200, "PUT "+configMaps+"/a", unchanged)
	apitest.Equal(t, "after a write by 3.9", [2]bool{pending("3.9"), pending("3.10")}, [2]bool{false, true})
	upgraded.Expect(200, "PUT "+configMaps+"/a", unchanged)
	apitest.Equal(t, "after a write by 3.10", pending("3.10"), false)
	apitest.Equal(t, "revision after writes that changed nothing", cluster.Revision(), revision)

	old.Expect(200, "DELETE "+configMaps+"/a", "")
	apitest.Equal(t, "objects", len(cluster.Dump()), len(before)-1)
	apitest.Equal(t, "half a snapshot refused", cluster.Restore(snapshot[:len(snapshot)/2]) != nil, true)
	cluster.Must(cluster.Restore(snapshot))
	apitest.Equal(t, "restored", fmt.Sprint(cluster.Dump()), fmt.Sprint(before))
	apitest.Equal(t, "unmigrated again", pending("3.9"), true)
}

func TestWritesNameTheirUser(t *testing.T) {
	cluster := apitest.New(t, "")
	var hooked string
	cluster.OnWrite(func(event api.Event) { hooked = event.User.Name + " " + event.Verb })
	events := make(chan api.Event, 1)
	defer cluster.Subscribe(func(event api.Event) { events <- event }, api.Nodes)()
	cluster.Must(cluster.Admin.CreateAll(pod("a", "")))
	cluster.Must(cluster.As(api.NodeUser("n1")).CreateAll("{apiVersion: v1, kind: Node, metadata: {name: n1}}"))
	apitest.Equal(t, "hook", hooked, "system:node:n1 create")
	apitest.Equal(t, "subscription", (<-events).Object.Name(), "n1")
}
