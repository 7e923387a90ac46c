package loss

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/wire"
)

// stored encodes an object as the API does. fields are those after the metadata.
func stored(apiVersion, kind string, meta metav1.ObjectMeta, fields ...[]byte) []byte {
	encoded, _ := meta.Marshal()
	envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: append(nested(1, encoded), slices.Concat(fields...)...)}
	value, _ := envelope.Marshal()
	return slices.Concat(protobufPrefix, value)
}

func nested(number wire.Number, fields ...[]byte) []byte {
	return wire.AppendBytes(nil, number, slices.Concat(fields...))
}

func integer(number wire.Number, value int64) []byte { return wire.AppendInt(nil, number, value) }

func verdict(t *testing.T, key string, before, after []byte) string {
	t.Helper()
	own, err := stock("origin", "")
	if err != nil {
		t.Fatal(err)
	}
	own.Cordoned = []string{"drained"}
	then := etcd.Values{"/k/serviceaccounts/shop/builder": stored("v1", "ServiceAccount", metav1.ObjectMeta{Namespace: "shop", Name: "builder"})}
	now := etcd.Values{"/k/serviceaccounts/shop/builder": then["/k/serviceaccounts/shop/builder"]}
	if before != nil {
		then[key] = before
	}
	if after != nil {
		now[key] = after
	}
	var lines []string
	for _, w := range Compare(then, now, own).Writes {
		lines = append(lines, fmt.Sprint(w.Verb, " ", w.ID))
	}
	return strings.Join(lines, "\n")
}

func TestProtobuf(t *testing.T) {
	web := metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1", Generation: 1}
	migrated, remade := web, web
	migrated.Generation = 2
	remade.UID = "2"
	old := stored("extensions/v1beta1", "Deployment", web, nested(2, integer(1, 3)))
	for name, c := range map[string]struct {
		key           string
		before, after []byte
		want          string
	}{
		"migrated":           {"/k/d", old, stored("apps/v1", "Deployment", migrated, nested(2, integer(1, 3), integer(6, 10), integer(9, 600)), nested(3, integer(1, 2))), ""},
		"scaled":             {"/k/d", old, stored("apps/v1", "Deployment", migrated, nested(2, integer(1, 0))), "changed Deployment shop/web"},
		"another limit":      {"/k/d", old, stored("apps/v1", "Deployment", migrated, nested(2, integer(1, 3), integer(6, 2))), "changed Deployment shop/web"},
		"an unnamed field":   {"/k/d", old, stored("apps/v1", "Deployment", migrated, nested(2, integer(1, 3), integer(7, 1))), "changed Deployment shop/web"},
		"made again":         {"/k/d", old, stored("apps/v1", "Deployment", remade, nested(2, integer(1, 3))), "changed Deployment shop/web"},
		"deleted":            {"/k/d", old, nil, "deleted Deployment shop/web"},
		"an unknown third":   {"/k/w", stored("v1", "Widget", web, integer(3, 1)), stored("v1", "Widget", web, integer(3, 2)), "changed Widget shop/web"},
		"cut short":          {"/k/d", old, old[:20], "changed etcd key /k/d"},
		"encrypted":          {"/k/secrets/shop/db", []byte("k8s:enc:1"), []byte("k8s:enc:2"), "changed Secret shop/db"},
		"encrypted, derived": {"/k/secrets/shop/builder-dockercfg-x2cb7", []byte("k8s:enc:1"), []byte("k8s:enc:2"), ""},
	} {
		if got := verdict(t, c.key, c.before, c.after); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Each row has a write of the system or the upgrade, and beside it one that only a person makes.
func TestPeopleBesideTheSystem(t *testing.T) {
	const (
		router  = `{kind: DeploymentConfig, metadata: {name: router}, spec: {replicas: %s, template: {spec: {containers: [{image: "openshift/origin-haproxy-router:%s"}]}}}}`
		role    = `{kind: ClusterRole, metadata: {name: cluster-reader}, rules: [{verbs: [get], resources: [%s]}]}`
		scc     = `{kind: SecurityContextConstraints, metadata: {name: privileged}, users: [%s]}`
		stream  = `{kind: ImageStream, metadata: {name: app}, spec: {tags: [{name: base, from: {kind: DockerImage}}]}, status: {tags: [{tag: %s, items: [{image: a}]}]}}`
		node    = `{kind: Node, metadata: {name: drained, labels: {%s}}, spec: {unschedulable: %s}}`
		puller  = `{kind: RoleBinding, metadata: {name: "system:image-pullers", namespace: shop}, roleRef: {name: "system:image-puller"}, subjects: [{kind: Group, name: "%s"}]}`
		token   = `{kind: Secret, metadata: {name: %s, namespace: shop, annotations: {kubernetes.io/service-account.name: builder}}}`
		account = `{kind: ServiceAccount, metadata: {name: default, namespace: shop, annotations: {%s: a}}}`
		pod     = `{kind: Pod, metadata: {name: p, ownerReferences: [{controller: %s}]}}`
	)
	f := fmt.Sprintf
	for _, c := range []struct{ before, system, person string }{
		{f(router, "1", "v3.9.0"), f(router, "1", "v3.10"), f(router, "2", "v3.10")},
		{f(router, "1", "v3.9.0"), f(router, "1", "v3.10.0"), f(router, "1", "v3.10-patched")},
		{f(role, "pods"), f(role, "pods, volumeattachments"), f(role, "pods, secrets")},
		{f(role, "pods"), f(role, "pods, volumeattachments"), f(role, "volumeattachments")},
		{f(scc, ""), f(scc, "system:serviceaccount:openshift-sdn:sdn"), f(scc, "system:serviceaccount:openshift-sdn:sdn, alice")},
		{strings.Replace(f(stream, "base"), "image: a", "image: old", 1), f(stream, "base"), f(stream, "latest")},
		{f(node, "", "null"), f(node, `okdup/hold: "true"`, "true"), f(node, "rack: a", "true")},
		{"", f(puller, "system:serviceaccounts:shop"), f(puller, "system:authenticated")},
		{"", f(token, "builder-token-x2cb7"), f(token, "for-jenkins")},
		{"", f(token, "builder-token-x2cb7"), f(token, "builder-token-x2cb7, generateName: builder-token-")},
		{f(token, "builder-token-x2cb7"), f(token, "builder-token-x2cb7"), ""},
		{"", f(account, "openshift.io/create-dockercfg-secrets.pending-token"), f(account, "owner")},
		{"", f(pod, "true"), f(pod, "false")},
		{"", "{kind: Event, apiVersion: v1}", "{kind: Event, apiVersion: example.com/v1}"},
		{"", "{kind: Endpoints, metadata: {name: kubernetes, namespace: default}}", "{kind: Endpoints, metadata: {name: glusterfs, namespace: shop}}"},
		{"", "{kind: DaemonSet, metadata: {name: sdn, namespace: openshift-sdn}}", "{kind: Secret, metadata: {name: mine, namespace: openshift-sdn}}"},
	} {
		value := func(manifest string) []byte {
			if manifest == "" {
				return nil
			}
			encoded, err := yaml.YAMLToJSON([]byte(manifest))
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
		if got := verdict(t, "/k/o", value(c.before), value(c.system)); got != "" {
			t.Errorf("%s counts as a loss: %s", c.system, got)
		}
		if verdict(t, "/k/o", value(c.before), value(c.person)) == "" {
			t.Errorf("from %q to %q counts as no loss", c.before, c.person)
		}
	}
}

func TestSaveWithoutAPI(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "1"}
	now := etcd.Values{
		"/k/secrets/shop/db": stored("v1", "Secret", meta, nested(2, nested(1, []byte("password")), nested(2, []byte("secret"))), nested(3, []byte("Opaque"))),
		"/k/routes/shop/db":  stored("v1", "Route", meta),
	}
	folder := Folder{Dir: t.TempDir()}
	writes := Compare(nil, now, Own{}).Writes
	if err := folder.Save(t.Context(), writes, nil); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		writes[1].fileName(): "apiVersion: v1\ndata:\n  password: c2VjcmV0\nkind: Secret\nmetadata:\n  name: db\n  namespace: shop\ntype: Opaque\n",
		listName:             "created Route shop/db: no manifest\ncreated Secret shop/db: " + writes[1].fileName() + "\n",
	} {
		if got, _ := os.ReadFile(filepath.Join(folder.Dir, name)); string(got) != want {
			t.Errorf("%s holds:\n%s", name, got)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add([]byte(`{"kind":"ImageStream"}`), stored("v1", "ImageStream", metav1.ObjectMeta{Name: "a"}, nested(2, nested(2))))
	f.Add([]byte(`{"kind":"Node"}`), []byte(`{"kind":"SecurityContextConstraints","users":1}`))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		if writes := Compare(etcd.Values{"/k": before}, etcd.Values{"/k": after}, Own{}).Writes; len(writes) > 1 {
			t.Fatalf("one key gives %v", writes)
		}
	})
}
