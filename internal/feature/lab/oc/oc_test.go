package oc

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

// host is a machine with oc and an administrator's kubeconfig.
type host struct {
	*apitest.Cluster
	t     *testing.T
	files fstest.MapFS
	url   string
	stdin string
}

func (h *host) ReadFile(path string) ([]byte, error) { return h.files.ReadFile(path) }

func (h *host) WriteFile(path string, data []byte, mode fs.FileMode) error {
	h.files[path] = &fstest.MapFile{Data: data, Mode: mode}
	return nil
}

func (h *host) ReadDir(path string) (names []string, err error) {
	entries, err := h.files.ReadDir(path)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (h *host) put(path string, data []byte) { h.Must(h.WriteFile(path, data, 0o600)) }

func newHost(t *testing.T) *host {
	h := &host{t: t, files: fstest.MapFS{}, Cluster: apitest.New(t, `
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {node-role.kubernetes.io/infra: "true"}},
 status: {nodeInfo: {kubeletVersion: v1.9.1}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-node, name: group}, data: {node-config.yaml: "a: b\n"}}`)}
	h.Control(controller.Config{})
	h.url = h.Serve(api.Config{Release: "3.9"})
	h.put("admin", h.Kubeconfig(h.url, api.Admin).YAML())
	return h
}

// oc runs a command line, split at spaces, and returns all that it printed.
func (h *host) oc(status int, line string, more ...string) string {
	h.t.Helper()
	var out strings.Builder
	got := Run(h.t.Context(), Process{Args: append(strings.Fields(line), more...), Stdin: strings.NewReader(h.stdin), Stdout: &out, Stderr: &out,
		Getenv: func(name string) string { return map[string]string{"KUBECONFIG": "admin"}[name] }, Files: h, Dial: apitest.Dial, Release: "3.10"})
	if got != status {
		h.t.Fatalf("oc %s: exit %d, want %d: %s", line, got, status, &out)
	}
	return out.String()
}

func TestReading(t *testing.T) {
	h := newHost(t)
	for line, want := range map[string]string{
		"version":                              "openshift v3.9.0",
		"whoami":                               "system:admin\n",
		"get --raw /healthz/ready":             "ok",
		"get nodes":                            "n1        Ready     infra ",
		"get no -l a=b":                        "No resources found.",
		"-n openshift-node get cm -o name":     "configmap/group\n",
		"get cm --all-namespaces":              "openshift-node   group",
		"get node/n1 -o yaml":                  "\nkind: Node\n",
		"get nodes -o json":                    `"kind": "List"`,
		"get scc.security.openshift.io anyuid": "anyuid",
	} {
		apitest.Contains(t, h.oc(0, line), want)
	}
	for template, want := range map[string]string{
		`{.items[0].metadata.labels.node-role\.kubernetes\.io/infra}`:                                   "true",
		`{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Ready")].status}{"}\n"}{end}`: "n1=True}\n",
		`{.items[5].missing}`: "",
	} {
		apitest.Equal(t, template, h.oc(0, "get nodes -o", "jsonpath="+template), want)
	}
}

func TestMistakesFail(t *testing.T) {
	h := newHost(t)
	for line, want := range map[string]string{
		"adm drain n1":                     `unknown command "drain" for "oc adm"`,
		"adm":                              "a command is needed",
		"get nodes --kubeconfig=admin":     "unknown flag: --kubeconfig",
		"get widgets":                      `resource type "widgets"`,
		"get node n2":                      `Error from server (NotFound): nodes "n2" not found`,
		"get nodes -o xml":                 `"xml" not recognized`,
		"get nodes -o jsonpath={.items":    "unclosed action",
		"get nodes --config=missing":       "does not exist",
		"get nodes --request-timeout=soon": "invalid timeout",
		"get nodes --token=wrong":          "must be logged in",
		"delete nodes":                     "no name, label selector, or --all",
		"label node n1":                    "at least one update",
		"label node n1 a=b,c":              "is invalid",
		"create -f admin":                  `no matches for kind "Config"`,
	} {
		apitest.Contains(t, h.oc(1, line), want)
	}
}

func TestManifests(t *testing.T) {
	h := newHost(t)
	data := func() string { return fmt.Sprint(h.Get(api.ConfigMaps, "default", "m").StringMap("data")) }
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {%s: v}}"
	h.put("dir/m.yaml", fmt.Appendf(nil, manifest, "a"))
	h.oc(1, "replace -f dir")
	apitest.Equal(t, "first apply", h.oc(0, "apply -f dir"), "configmap \"m\" created\n")
	apitest.Contains(t, h.oc(0, "apply -f dir/m.yaml"), "unchanged")
	apitest.Contains(t, h.oc(1, "create -f dir"), "AlreadyExists")
	_, err := h.Admin.Update(api.ConfigMaps, "default", "m", func(o api.Object) { o.Set("v", "data", "own") })
	h.Must(err)
	h.stdin = fmt.Sprintf(manifest, "b")
	h.oc(0, "apply -f -")
	apitest.Equal(t, "after apply", data(), "map[b:v own:v]")
	h.oc(0, "replace -f -")
	apitest.Equal(t, "after replace", data(), "map[b:v]")
	h.oc(0, "delete -f -")
	h.oc(1, "delete -f -")
	h.oc(0, "delete cm m --ignore-not-found")
}

func TestWhatANodesPodsDo(t *testing.T) {
	h := newHost(t)
	pair := h.CA.Issue(pki.Subject{CommonName: "system:node:n1", Groups: []string{"system:nodes"}, Client: true})
	h.put("node/client.pem", slices.Concat(pair.Cert, pair.Key))
	h.put("node/tmp/node-config.yaml", nil)
	h.put("node/config", pki.NewKubeconfig(h.url, h.CA.Cert, "node", pki.User{ClientCertificate: "client.pem", ClientKey: "client.pem"}).YAML())

	ca := h.oc(0, "config --config=node/config view --raw --minify -o", `go-template={{ index .clusters 0 "cluster" "certificate-authority-data" }}`)
	apitest.Equal(t, "authority", ca, base64.StdEncoding.EncodeToString(h.CA.Cert))
	apitest.Contains(t, h.oc(0, "config view"), "client-key-data: REDACTED")

	const extract = "extract configmaps/group -n openshift-node --to=node/tmp --request-timeout=10s --config node/config"
	token := "--token=" + h.Token("openshift-node", "default")
	apitest.Contains(t, h.oc(1, extract, "--confirm", token), "Forbidden")
	apitest.Contains(t, h.oc(1, extract), "--confirm")
	h.oc(1, extract, "--confirm", "--to=nowhere")
	h.oc(0, extract, "--confirm")
	apitest.Equal(t, "extracted", string(h.files["node/tmp/node-config.yaml"].Data), "a: b\n")

	h.oc(0, "label --config=node/config node/n1 a=1 node-role.kubernetes.io/infra-")
	h.oc(1, "label --config=node/config node/n1 a=2")
	h.oc(0, "label --config=node/config node/n1 a=3 --overwrite")
	h.oc(0, "annotate --config=node/config node/n1 sum=abc --overwrite")
	node := h.Get(api.Nodes, "", "n1")
	apitest.Equal(t, "node", fmt.Sprint(node.Labels(), node.Annotation("sum")), "map[a:3]abc")

	h.put("copy", []byte(h.oc(0, "config --config=node/config view --flatten")))
	apitest.Equal(t, "flattened", h.oc(0, "whoami --config=copy"), "system:node:n1\n")
	h.oc(0, "config --config=copy set-credentials sa", token)
	h.oc(0, "config --config=copy set-context --user=sa", strings.TrimSpace(h.oc(0, "config --config=copy current-context")))
	apitest.Equal(t, "with a token", h.oc(0, "whoami --config=copy"), "system:serviceaccount:openshift-node:default\n")
}

func TestBuildingKubeconfigs(t *testing.T) {
	h := newHost(t)
	h.put("bootstrap", []byte(h.oc(0, "serviceaccounts create-kubeconfig node-bootstrapper -n openshift-infra")))
	h.oc(0, "--config=bootstrap get csr")
	h.oc(1, "--config=bootstrap get nodes")

	pair := h.CA.Issue(pki.Subject{CommonName: "someone", Client: true})
	h.put("ca", h.CA.Cert)
	h.put("crt", pair.Cert)
	h.put("key", pair.Key)
	h.oc(0, "config --config=new set-cluster c --certificate-authority=ca --embed-certs=true --server="+h.url)
	h.oc(0, "config --config=new set-credentials u --client-certificate=crt --client-key=key --embed-certs")
	h.oc(1, "config --config=new use-context x")
	h.oc(0, "config --config=new set-context x --cluster=c --user=u --namespace=default")
	h.oc(0, "config --config=new use-context x")
	apitest.Equal(t, "user", h.oc(0, "whoami --config=new"), "someone\n")
}

func TestMigrations(t *testing.T) {
	h := newHost(t)
	h.Must(h.Admin.CreateAll(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {namespace: default, name: h},
		spec: {scaleTargetRef: {kind: DeploymentConfig, apiVersion: extensions/v1beta1}}}`))
	h.Age()
	before, all := fmt.Sprint(h.Dump()), len(h.Unmigrated("3.9"))
	h.oc(0, "adm migrate storage --include=nodes")
	apitest.Equal(t, "left after one node, since 3.10 has no dry run", len(h.Unmigrated("3.9")), all-1)
	h.oc(0, "adm migrate storage --include=* --confirm")
	apitest.Equal(t, "left", fmt.Sprint(h.Unmigrated("3.9")), "[]")
	apitest.Equal(t, "objects unchanged", fmt.Sprint(h.Dump()) == before, true)

	h.oc(0, "adm migrate legacy-hpa --confirm")
	apitest.Equal(t, "target", h.Get(api.Autoscalers, "default", "h").Str("spec", "scaleTargetRef", "apiVersion"), "apps.openshift.io/v1")

	h.Must(h.Admin.CreateAll(`{apiVersion: apiregistration.k8s.io/v1beta1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io},
		spec: {group: metrics.k8s.io, version: v1beta1, service: {name: down}}}`))
	apitest.Contains(t, h.oc(1, "adm migrate storage --include=* --confirm"), "metrics.k8s.io/v1beta1")
}

func TestReconcilingConstraints(t *testing.T) {
	h := newHost(t)
	const drift = "adm policy reconcile-sccs --additive-only=true -o name"
	h.oc(0, "adm policy add-scc-to-user restricted -z sync -n openshift-node")
	apitest.Equal(t, "drift after a grant", h.oc(0, drift), "")
	apitest.Contains(t, h.oc(0, "adm policy reconcile-sccs --additive-only=false"), "name: restricted")

	_, err := h.Admin.Update(api.SCCs, "", "restricted", func(o api.Object) { o["allowHostPID"] = true })
	h.Must(err)
	h.Must(h.Admin.Delete(api.SCCs, "", "nonroot", api.DeleteOptions{}))
	apitest.Equal(t, "drift", h.oc(0, drift), "securitycontextconstraints.security.openshift.io/nonroot\nsecuritycontextconstraints.security.openshift.io/restricted\n")
	h.oc(0, drift, "--confirm")
	restricted := h.Get(api.SCCs, "", "restricted")
	apitest.Equal(t, "reconciled", fmt.Sprint(restricted.Bool("allowHostPID"), restricted.Strings("users")), "false [system:serviceaccount:openshift-node:sync]")
	apitest.Equal(t, "drift afterwards", h.oc(0, drift), "")
}

func TestApprovingCertificates(t *testing.T) {
	h := newHost(t)
	request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "x"})
	h.Must(err)
	h.stdin = string(api.Object{"apiVersion": api.CSRs.Versions[0], "kind": api.CSRs.Kind, "metadata": api.Object{"name": "r"}, "spec": api.Object{"request": request}}.JSON())
	h.oc(0, "create -f -")
	apitest.Contains(t, h.oc(0, "get csr"), "Pending")
	h.oc(1, "adm certificate approve missing r")
	apitest.Contains(t, h.oc(0, "get csr"), "Approved")
}

func TestJSONPathFindsAnyKey(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		key, value := rapid.StringMatching(`[a-z][a-z./-]{0,9}`).Draw(t, "key"), rapid.String().Draw(t, "value")
		for _, path := range []string{"{['" + key + "']}", "{." + strings.ReplaceAll(key, ".", `\.`) + "}"} {
			if got, err := renderJSONPath(path, api.Object{key: value}); err != nil || string(got) != value {
				t.Fatalf("%s: got %q, %v", path, got, err)
			}
		}
	})
}

func FuzzJSONPath(f *testing.F) {
	f.Add(`{range .a[*]}{.b}{"\n"}{end}{.a[?(@.b=="c")]}{.a[-1]['b']}`)
	f.Fuzz(func(t *testing.T, template string) {
		got, err := renderJSONPath(template, api.Object{"a": []api.Object{{"b": "c"}}}.Clone())
		if !strings.Contains(template, "{") && (err != nil || string(got) != template) {
			t.Errorf("plain text came back as %q, %v", got, err)
		}
	})
}

func TestAddClusterRoleToUser(t *testing.T) {
	h := newHost(t)
	for range 2 {
		h.oc(0, "adm policy add-cluster-role-to-user system:registry system:serviceaccount:default:registry")
		h.oc(0, "adm policy add-cluster-role-to-user system:registry ann")
	}
	got := h.oc(0, "get clusterrolebindings system:registry -o", "go-template={{range .subjects}}{{.kind}} {{.name}};{{end}}")
	if want := "ServiceAccount registry;User ann;"; got != want {
		t.Errorf("subjects are %q, want %q", got, want)
	}
}

func TestRolloutLatest(t *testing.T) {
	h := newHost(t)
	h.stdin = `{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: app},
 spec: {replicas: 1, triggers: [], selector: {a: b}, template: {metadata: {labels: {a: b}}, spec: {nodeSelector: {on-no: node}, containers: [{name: c, image: app}]}}}}`
	h.oc(0, "create -f -")
	h.oc(0, "rollout latest dc/app")
	if got := h.oc(0, "get dc/app -o jsonpath={.status.latestVersion}"); got != "1" {
		t.Errorf("latestVersion is %q, want 1", got)
	}
	h.oc(1, "rollout latest dc/missing")
	h.oc(1, "rollout latest node/n1")
}
