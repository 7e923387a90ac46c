package loss

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/examples"
)

// state files each manifest as the API does, except that it has no group.
func state(t *testing.T, manifests ...string) etcd.Values {
	t.Helper()
	values := etcd.Values{}
	for _, manifest := range manifests {
		if manifest == "" {
			continue
		}
		value, err := yaml.YAMLToJSON([]byte(manifest))
		if err != nil {
			t.Fatal(err)
		}
		o := decode("", value)
		folder := strings.Replace(strings.ToLower(Plural(o.Kind)), "nodes", "minions", 1)
		values["/k/"+folder+"/"+o.Namespace+"/"+o.Name] = value
	}
	return values
}

func listed(then, now etcd.Values, own Own) string {
	var lines []string
	for _, w := range Compare(then, now, own).Writes {
		lines = append(lines, fmt.Sprint(w.Verb, " ", w.ID))
	}
	return strings.Join(lines, "\n")
}

func stockOwn(t *testing.T) Own {
	t.Helper()
	own, err := stock(templates.Origin, "")
	if err != nil {
		t.Fatal(err)
	}
	return own
}

// Each row has what the upgrade makes of an object, and edits of that, as pairs of old and new text.
func TestEditsOfTheUpgradesObjects(t *testing.T) {
	own := stockOwn(t)
	own.Render = func(map[string]map[string]string, map[string]string) []nodegroup.ConfigMap {
		return []nodegroup.ConfigMap{{Name: "compute", Record: "{}", Data: map[string]string{nodegroup.NodeConfigKey: "a: 1\nb: 2\n"}}}
	}
	made := map[string]string{}
	for _, o := range own.Objects {
		made[o.Kind+" "+o.Name] = string(o.JSON)
	}
	for _, stream := range own.Streams {
		made[stream.Name] = string(stream.JSON)
	}
	template, err := examples.Seal([]byte(`{"kind":"Template","metadata":{"name":"db","namespace":"openshift","annotations":{"okdup/example-digest":"1"}},
		"objects":[{"kind":"Service"}],"parameters":[{"name":"MEMORY","value":"512Mi"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	const (
		catalog = `{kind: DaemonSet, metadata: {name: controller-manager, namespace: kube-service-catalog}, spec: {updateStrategy: %s, template: {spec: {
			volumes: [{name: ssl, secret: %s}], containers: [{image: "origin-service-catalog:%s", args: [%s], ports: [{containerPort: %d}], readinessProbe: %s}]}}}}`
		probe    = `{httpGet: {scheme: HTTPS, port: 6443, path: /healthz}, initialDelaySeconds: 30, timeoutSeconds: 5, periodSeconds: 5, failureThreshold: 1, successThreshold: 1}`
		keys     = `{secretName: controllermanager-ssl, items: [{key: tls.crt, path: apiserver.crt}, {key: tls.key, path: apiserver.key}]}`
		registry = `{kind: DeploymentConfig, metadata: {name: docker-registry, namespace: default},
			spec: {strategy: {rollingParams: {maxSurge: %s, maxUnavailable: %s}}, template: {spec: {containers: [{image: "origin-docker-registry:%s"}]}}}}`
	)
	f := fmt.Sprintf
	for name, c := range map[string]struct {
		before, after string
		edits         []string
	}{
		"a new template":      {"", string(template), []string{"512Mi", "1Gi", "Service", "Route", `"name":"db"`, `"name":"db","labels":{"a":"b"}`}},
		"a replaced template": {`{kind: Template, metadata: {name: db, namespace: openshift}}`, string(template), []string{"512Mi", "1Gi"}},
		"a new stream": {"", made["ruby"], []string{
			"hidden,", "", `"Local"`, `"Source"`, `"spec":{`, `"spec":{"lookupPolicy":{"local":true},`, `"Ruby"`, `"Ours"`,
		}},
		"added tags": {
			`{kind: ImageStream, metadata: {name: ruby, namespace: openshift, annotations: {openshift.io/display-name: Ruby}}, spec: {}}`,
			made["ruby"], []string{`"name":"2.4",`, `"name":"2.4","importPolicy":{"scheduled":true},`},
		},
		"a group": {
			"", `{kind: ConfigMap, metadata: {name: compute, namespace: openshift-node, annotations: {okdup/applied: "{}"}}, data: {node-config.yaml: "b: 2\na: 1"}}`,
			[]string{"b: 2", "b: 3", " data: {", " data: {more: x, ", "annotations: {", "annotations: {owner: me, "},
		},
		"a DaemonSet": {
			"", strings.Replace(made["DaemonSet ovs"], `"name":"ovs"`, `"generation":1,"name":"ovs"`, 1),
			[]string{`"generation":1`, `"generation":2`, `"generation":1`, `"generation":1,"labels":{"team":"net"}`},
		},
		"a binding":  {"", made["ClusterRoleBinding sdn-reader"], []string{`"subjects":[`, `"subjects":[{"kind":"User","name":"alice"},`}},
		"a role":     {"", made["Role cluster-info-configmap"], []string{`"get"`, `"get","delete"`}},
		"an account": {"", made["ServiceAccount sdn"], []string{`"kind"`, `"imagePullSecrets":[{"name":"mirror"}],"kind"`}},
		"a project":  {"", made["Namespace openshift-sdn"], []string{`selector":""`, `selector":"a=b"`}},
		"a service":  {"", made["Service controller-manager"], []string{`"spec":{`, `"spec":{"type":"NodePort",`, `"port":443`, `"port":444`}},
		"a binding of 3.10": {
			"", `{kind: ClusterRoleBinding, metadata: {name: "system:new", annotations: {rbac.authorization.kubernetes.io/autoupdate: "true"}}, subjects: [{kind: Group, name: "system:masters"}]}`,
			[]string{"subjects: [", "subjects: [{kind: User, name: alice}, "},
		},
		"the catalog": {
			f(catalog, "{type: OnDelete}", "{secretName: apiserver-ssl}", "v3.9", `--port, "8080", -v, "3"`, 8080, "null"),
			f(catalog, "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}", keys, "v3.10", `-v, "3", --secure-port=6443`, 6443, probe),
			[]string{
				`"3"`, `"6"`, "-v,", "--resync=1m, -v,", "timeoutSeconds: 5", "timeoutSeconds: 9", "volumes: [", "volumes: [{name: ca}, ",
				"controllermanager-ssl", "ours", "maxUnavailable: 1", "maxUnavailable: 2", "containerPort: 6443", "containerPort: 7443",
			},
		},
		"the registry": {f(registry, "25%", "25%", "v3.9"), f(registry, "0", "100%", "v3.10"), []string{"100%", "50%"}},
	} {
		before := state(t, strings.ReplaceAll(c.before, "\t", " "))
		after := strings.ReplaceAll(c.after, "\t", " ")
		if got := listed(before, state(t, after), own); got != "" {
			t.Errorf("%s: the upgrade's own write is listed: %s", name, got)
		}
		for i := 0; i < len(c.edits); i += 2 {
			if listed(before, state(t, strings.Replace(after, c.edits[i], c.edits[i+1], 1)), own) == "" {
				t.Errorf("%s: the edit from %q to %q is not listed", name, c.edits[i], c.edits[i+1])
			}
		}
	}
}

func TestTemplateInProtobuf(t *testing.T) {
	sealed, err := examples.Seal([]byte(`{"metadata":{"name":"db","namespace":"openshift","annotations":{"okdup/example-digest":"1"}},"labels":{"app":"db"},
		"objects":[{"kind": "Service", "port": 1.0}],"parameters":[{"name":"A","value":"","required":false,"example":"x"},{"name":"B","required":true}]}`))
	var head metav1.PartialObjectMetadata
	if err != nil || json.Unmarshal(sealed, &head) != nil {
		t.Fatal(err)
	}
	word := func(s string) []byte { return []byte(s) }
	for port, want := range map[string]string{"1": "", "2": "created Template openshift/db"} {
		value := stored("template.openshift.io/v1", "Template", head.ObjectMeta, nested(2),
			nested(3, nested(1, word(`{"port":`+port+`,"kind":"Service"}`))),
			nested(4, nested(1, word("A")), nested(4), integer(7, 0)), nested(4, nested(1, word("B")), integer(7, 1)),
			nested(5, nested(1, word("app")), nested(2, word("db"))))
		if got := listed(nil, etcd.Values{"/k/t": value}, Own{}); got != want {
			t.Errorf("port %s: got %q, want %q", port, got, want)
		}
	}
}

func TestWhoseWrite(t *testing.T) {
	const (
		subnet   = `{kind: HostSubnet, metadata: {name: %s}, hostIP: %s}`
		node     = `{kind: Node, metadata: {name: n1}}`
		token    = `{kind: OAuthAccessToken, metadata: {name: s3cret, creationTimestamp: %q}, userName: alice, clientName: cli, expiresIn: %d, inactivityTimeoutSeconds: %d}`
		pod      = `{kind: Pod, metadata: {name: bare, deletionTimestamp: %s}, spec: {nodeName: %s}}`
		user     = `{kind: User, metadata: {name: %s}, identities: ["%s:bob"]}`
		identity = `{kind: Identity, metadata: {name: "%s:bob"}, providerName: %[1]s, providerUserName: bob, user: {name: %s}}`
		scc      = `{kind: SecurityContextConstraints, metadata: {name: restricted}, allowHostPorts: %t, groups: [%s]}`
		revoked  = "deleted OAuthAccessToken of alice, for cli"
	)
	f := fmt.Sprintf
	yesterday := time.Now().Add(-24 * time.Hour).UTC().Format(time.RFC3339)
	reset, granted := f(scc, false, `"system:authenticated"`), f(scc, false, `"system:authenticated", staff`)
	own := Own{Drained: []string{"n1"}, SelfRegistering: []string{"staff"}, Reconciled: map[string]bool{}}
	for _, manifest := range []string{reset, granted} {
		for _, value := range state(t, manifest) {
			own.Reconciled[Write{value: value}.Digest()] = true
		}
	}
	type all = []string
	for name, c := range map[string]struct {
		then, now all
		want      string
	}{
		"a node's subnet":        {all{node}, all{node, f(subnet, "n1", "a")}, ""},
		"a node's subnet moves":  {all{node, f(subnet, "n1", "a")}, all{node, f(subnet, "n1", "b")}, ""},
		"it goes with its node":  {all{node, f(subnet, "n1", "a")}, nil, "deleted Node n1"},
		"an F5's subnet":         {nil, all{f(subnet, "f5", "a")}, "created HostSubnet f5"},
		"an F5 moves":            {all{f(subnet, "f5", "a")}, all{f(subnet, "f5", "b")}, "changed HostSubnet f5"},
		"an F5 goes":             {all{f(subnet, "f5", "a")}, nil, "deleted HostSubnet f5"},
		"a revoked token":        {all{f(token, yesterday, 900000, 0)}, nil, revoked},
		"one that never expires": {all{f(token, yesterday, 0, 0)}, nil, revoked},
		"an expired token":       {all{f(token, yesterday, 600, 0)}, nil, ""},
		"an idle token":          {all{f(token, yesterday, 900000, 600)}, nil, ""},
		"a withdrawn grant":      {all{`{kind: OAuthClientAuthorization, metadata: {name: a}}`}, nil, "deleted OAuthClientAuthorization a"},
		"a drained pod":          {all{f(pod, "null", "n1")}, nil, ""},
		"a pod on its way out":   {all{f(pod, "null", "n1")}, all{f(pod, yesterday, "n1")}, ""},
		"a pod elsewhere":        {all{f(pod, "null", "n2")}, nil, "deleted Pod bare"},
		"a first login":          {nil, all{f(user, "bob", "staff"), f(identity, "staff", "bob")}, ""},
		"a user to look up":      {nil, all{f(user, "bob", "ldap"), f(identity, "ldap", "bob")}, "created Identity ldap:bob\ncreated User bob"},
		"a mapping by hand":      {nil, all{f(user, "rob", "staff"), f(identity, "staff", "rob")}, "created Identity staff:bob\ncreated User rob"},
		"a user alone":           {nil, all{f(user, "bob", "staff")}, "created User bob"},
		"a reset SCC":            {all{f(scc, true, "")}, all{reset}, ""},
		"an SCC made again":      {nil, all{reset}, ""},
		"a grant after that":     {all{f(scc, true, "")}, all{granted}, "changed SecurityContextConstraints restricted"},
		"an edited SCC":          {all{reset}, all{f(scc, true, `"system:authenticated"`)}, "changed SecurityContextConstraints restricted"},
	} {
		if got := listed(state(t, c.then...), state(t, c.now...), own); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
