package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
)

// refused wants the API to have answered with this status.
func (s suite) refused(code int, what string, err error) {
	s.Helper()
	if !kube.HasStatus(err, code) {
		s.Errorf("%s: got %v, want status %d", what, err, code)
	}
}

func parse(manifest string) api.Object {
	objects, err := api.ParseObjects([]byte(manifest))
	if err != nil {
		panic(err) // every manifest is a constant of this package
	}
	return objects[0]
}

func (s suite) create(collection, manifest string) error {
	return s.api.Create(s.Context(), collection, parse(manifest))
}

func (s suite) get(path string) api.Object {
	s.Helper()
	var object api.Object
	s.must(s.api.Get(s.Context(), path, &object))
	return object
}

// namespace makes one that takes pods.
func (s suite) namespace(name string) string {
	s.Helper()
	s.must(s.create(kube.Namespaces.In(""), "metadata: {name: "+name+", annotations: {openshift.io/node-selector: ''}}"))
	s.eventually(func(context.Context) error {
		if s.api.Get(s.Context(), "/api/v1/namespaces/"+name+"/serviceaccounts/default", new(any)) != nil ||
			len(s.get("/api/v1/namespaces/"+name+"/serviceaccounts/default").List("secrets")) == 0 {
			return errors.New("the default account has no token")
		}
		return nil
	})
	return name
}

// readyPods waits for so many pods with a label.
func (s suite) readyPods(namespace, selector string, count int) (pods []kube.Pod) {
	s.Helper()
	s.eventually(func(ctx context.Context) (err error) {
		pods, err = kube.List[kube.Pod](ctx, s.api, kube.Pods.In(namespace), kube.Labelled(selector))
		if err == nil && (len(pods) != count || slices.ContainsFunc(pods, func(p kube.Pod) bool { return !p.Ready() })) {
			err = fmt.Errorf("want %d ready pods with %s, have %+v", count, selector, pods)
		}
		return err
	})
	return pods
}

func (s suite) reads() {
	ctx := s.Context()
	if got := s.get("/version/openshift").Str("gitVersion") + " " + s.get("/version").Str("gitVersion"); !strings.HasPrefix(got, "v3.9.") || !strings.Contains(got, " v1.9.") {
		s.Errorf("the versions are %s", got)
	}
	s.must(s.api.ProbeKubelet(ctx, Host))
	s.refused(http.StatusNotFound, "the kubelet of no node", s.api.ProbeKubelet(ctx, "absent"))
	for _, path := range []string{"/apis/policy/v1", "/apis/certificates.k8s.io/v1", "/apis/coordination.k8s.io/v1", kube.Pods.Ref("shop", "absent").Path()} {
		s.refused(http.StatusNotFound, path, s.api.Get(ctx, path, new(any)))
	}

	all, err := kube.List[kube.Pod](ctx, s.api, kube.Pods.In(""), nil)
	s.must(err)
	paged, err := kube.List[kube.Pod](ctx, s.api, kube.Pods.In(""), url.Values{"limit": {"3"}, "fieldSelector": {"spec.nodeName=" + Host}})
	if err != nil || len(all) < 7 || !slices.EqualFunc(all, paged, func(a, b kube.Pod) bool { return a.Metadata.UID == b.Metadata.UID }) {
		s.Errorf("%d pods at once and %d in pages: %v", len(all), len(paged), err)
	}
	if first := s.get(kube.Pods.In("") + "?limit=3"); len(first.List("items")) != 3 || first.List("items")[0].Kind() != "" {
		s.Errorf("a page of three is %s", first.JSON())
	}
	if cached := s.get(kube.Pods.In("") + "?limit=3&resourceVersion=0"); len(cached.List("items")) != len(all) {
		s.Errorf("the cache gave %d of %d pods", len(cached.List("items")), len(all))
	}
	for collection, want := range map[string]int{
		kube.Pods.In("") + "?fieldSelector=spec.nodeName%3Dabsent": 0, kube.Pods.In("shop") + "?labelSelector=app%3Dstorefront": 2,
		kube.ConfigMaps.In("absent"): 0, kube.DeploymentConfigs.In("") + "?labelSelector=router": 1,
	} {
		if got := len(s.get(collection).List("items")); got != want {
			s.Errorf("%s has %d items, want %d", collection, got, want)
		}
	}
	s.refused(http.StatusBadRequest, "a field that cannot be selected", s.api.Get(ctx, kube.Pods.In("")+"?fieldSelector=spec.hostname%3Dx", new(any)))

	aggregated, err := kube.List[kube.APIService](ctx, s.api, kube.APIServices.In(""), nil)
	if err != nil || !slices.ContainsFunc(aggregated, func(a kube.APIService) bool { return a.Metadata.Name == "v1.apps" && a.Spec.Service == nil }) {
		s.Errorf("the APIServices are %+v: %v", aggregated, err)
	}
}

func (s suite) writes() {
	ctx, maps := s.Context(), kube.ConfigMaps.In("openshift-node")
	path := maps + "/settings"
	const settings = "{metadata: {name: settings}, data: {a: '1', b: '2'}, binaryData: {c: AA==}, immutable: true}"
	s.must(s.create(maps+"?dryRun=All", settings))
	s.refused(http.StatusConflict, "creating what a dry run made", s.create(maps, settings))
	s.refused(http.StatusNotFound, "creating in no namespace", s.create(kube.ConfigMaps.In("absent"), settings))
	s.refused(http.StatusUnprocessableEntity, "a bad name", s.create(maps, "metadata: {name: Not_A_Name}"))
	s.refused(http.StatusBadRequest, "a number for a text", s.create(maps, "{metadata: {name: typed}, data: {a: 1}}"))

	first := s.get(path)
	if first["binaryData"] != nil || first["immutable"] != nil {
		s.Errorf("unknown fields were kept: %s", first.JSON())
	}
	s.must(s.api.Replace(ctx, path, first))
	if version := s.get(path).Str("metadata", "resourceVersion"); version != first.Str("metadata", "resourceVersion") {
		s.Errorf("a write that changed nothing made version %s", version)
	}
	s.must(s.api.Merge(ctx, path, parse("data: {a: null, c: '3'}")))
	s.must(s.api.Patch(ctx, path, []kube.PatchOp{{Op: "test", Path: "/data/b", Value: "2"}, {Op: "replace", Path: "/data/b", Value: "4"}}))
	s.refused(http.StatusInternalServerError, "a failed test", s.api.Patch(ctx, path, []kube.PatchOp{{Op: "test", Path: "/data/b", Value: "2"}, {Op: "remove", Path: "/data/b"}}))
	s.refused(http.StatusConflict, "a stale update", s.api.Replace(ctx, path, first))
	s.refused(http.StatusConflict, "a stale patch", s.api.Merge(ctx, path, api.Object{"metadata": first["metadata"], "data": api.Object{"b": "5"}}))
	s.refused(http.StatusNotFound, "patching nothing", s.api.Merge(ctx, maps+"/absent", parse("data: {}")))
	if got := string(s.get(path).Map("data").JSON()); got != `{"b":"4","c":"3"}` {
		s.Errorf("the patched data is %s", got)
	}
	s.must(s.api.Replace(ctx, path, parse("{metadata: {name: settings}, data: {d: '6'}}")))
	if got := string(s.get(path).Map("data").JSON()); got != `{"d":"6"}` {
		s.Errorf("after an update with no version the data is %s", got)
	}

	node := kube.Nodes.Ref("", Host).Path()
	for _, cordoned := range []bool{true, false} {
		s.must(s.api.SetUnschedulable(ctx, Host, cordoned))
		if got := s.get(node).Bool("spec", "unschedulable"); got != cordoned {
			s.Errorf("unschedulable is %t, want %t", got, cordoned)
		}
	}
	s.refused(http.StatusUnprocessableEntity, "a bad label", s.api.SetNodeLabel(ctx, Host, "a", new("not a value")))

	asNode := s.clientOf("/etc/origin/node/system:node:" + Host + ".kubeconfig")
	s.must(errors.Join(asNode.SetNodeLabel(ctx, Host, "own", new("yes")), asNode.Get(ctx, path, new(any))))
	s.refused(http.StatusForbidden, "a node listing secrets", asNode.Get(ctx, "/api/v1/secrets", new(any)))
	s.refused(http.StatusForbidden, "a node listing a project's templates", asNode.Get(ctx, kube.Templates.In("shop"), new(any)))
	s.must(asNode.Get(ctx, kube.Templates.In("openshift"), new(any)))
}

func (s suite) certificates() {
	ctx := s.Context()
	request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "system:node:" + Host, Groups: []string{"system:nodes"}})
	s.must(err)
	asNode, path := s.clientOf("/etc/origin/node/system:node:"+Host+".kubeconfig"), kube.SigningRequests.Ref("", "request").Path()
	s.must(asNode.Create(ctx, kube.SigningRequests.In(""), api.Object{"metadata": api.Object{"name": "request"},
		"spec": api.Object{"request": request, "username": "someone-else", "usages": []string{"digital signature", "key encipherment", "client auth"}}}))
	find := func() *kube.SigningRequest {
		found, err := kube.Find[kube.SigningRequest](ctx, s.api, path)
		s.must(err)
		return found
	}
	if user := find().Spec.Username; user != "system:node:"+Host {
		s.Errorf("the requester is %s", user)
	}
	whole := s.get(path)
	whole.Set(parse("conditions: [{type: Approved}]"), "status")
	if s.must(s.api.Replace(ctx, path, whole)); !find().Pending() {
		s.Error("a plain update approved the request")
	}
	s.refused(http.StatusForbidden, "a node approving itself", asNode.Approve(ctx, find()))
	s.must(s.api.Approve(ctx, find()))

	// Making a namespace's token shows that the controllers have had their chance.
	if s.namespace("certificates"); !find().Unsigned() {
		s.Fatal("3.9's controllers signed with no signer in their configuration")
	}
	s.prints(`cd /etc/origin/master
		sed -i 's|^  controllerArguments:.*|  controllerArguments: {cluster-signing-cert-file: [/etc/origin/master/ca.crt], cluster-signing-key-file: [/etc/origin/master/ca.key]}|' master-config.yaml
		systemctl restart origin-master-controllers; echo $?`, "0")
	s.eventually(func(context.Context) error {
		certificate, err := pki.ParseCertificate(find().Status.Certificate)
		if err == nil && certificate.Subject.CommonName != "system:node:"+Host {
			s.Fatalf("the certificate names %s", certificate.Subject)
		}
		return err
	})
}

func (s suite) openShift() {
	ctx := s.Context()
	for group := range strings.FieldsSeq("apps authorization image network oauth project quota route security template user") {
		if list := s.get("/apis/" + group + ".openshift.io/v1"); len(list.List("resources")) == 0 {
			s.Errorf("group %s has no resources", group)
		}
	}
	stream := kube.ImageStreams.Ref("openshift", "nodejs").Path()
	s.must(s.api.Patch(ctx, stream, []kube.PatchOp{{Op: "add", Path: "/spec/tags/-", Value: parse("{name: '8', from: {kind: DockerImage, name: nodejs-8}}")}}))
	if tags := s.get(stream).List("spec", "tags"); len(tags) != 3 || tags[1].Str("name") != "8" {
		s.Errorf("the tags are %v", tags)
	}

	router := kube.DeploymentConfigs.Ref("default", "router").Path()
	const image = "openshift/origin-haproxy-router:v3.10"
	s.must(s.api.Patch(ctx, router, []kube.PatchOp{{Op: "replace", Path: "/spec/template/spec/containers/0/image", Value: image}}))
	s.awaitRollout("default", "router-2")
	if got := s.readyPods("default", "router=router", 1)[0].Spec.Image(); got != image {
		s.Errorf("the router runs %s", got)
	}

	s.exits(0, oc("adm", "migrate", "storage", "--include=*", "--confirm"))
	s.exits(0, oc("adm", "migrate", "legacy-hpa", "--confirm"))
	s.prints("oc adm policy reconcile-sccs --additive-only=true -o name; echo $?", "0")
	s.prints(`oc serviceaccounts create-kubeconfig node-bootstrapper -n openshift-infra >/root/bootstrapper
		oc --config=/root/bootstrapper get csr -o name | cut -d/ -f2; oc --config=/root/bootstrapper get nodes; echo $?`, "request\n1")
}

func oc(args ...string) remote.Command {
	return host.Command(append([]string{"oc", "--config=" + adminKubeconfig}, args...)...)
}
