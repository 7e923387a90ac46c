package checks_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

var now = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// An edit alters the input, which at first has m1, w1 and w2, with the master as pods.
type edit func(*testing.T, *checks.Input)

type edits []edit

// rows holds, by name, some edits and the findings that must follow, each as "SEVERITY@HOST".
type rows map[string]struct {
	edits edits
	want  string
}

func input(t *testing.T, all ...edit) checks.Input {
	in := checks.Input{Chosen: steps.EveryHost, Now: now}
	for _, edit := range append(edits{cluster(factstest.New, "m1", "w1", "w2")}, all...) {
		edit(t, &in)
	}
	return in
}

func said(in checks.Input, check string) string {
	var found []string
	for _, f := range in.Run(checks.FromImpact...) {
		if f.Check == check {
			found = append(found, fmt.Sprintf("%s@%s", f.Severity, f.Host))
		}
	}
	return strings.Join(found, " ")
}

// judge runs each row with an empty impact, where no check may speak, and then with one change to a host.
func judge(t *testing.T, check, host string, planned change.Change, table rows) {
	for name, row := range table {
		t.Run(check+"/"+name, func(t *testing.T) {
			in := input(t, row.edits...)
			if got := in.Run(checks.FromImpact...); len(got) > 0 {
				t.Errorf("with an empty impact: %v", got)
			}
			in.Impact.Add(in.Host(host), planned, false)
			if got := said(in, check); got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func cluster(version string, names ...string) edit {
	return func(t *testing.T, in *checks.Input) {
		c := factstest.Cluster(t, version, names...)
		in.View = target.Present(c).On(c)
	}
}

var asServices = cluster(factstest.Old, "m1", "w1", "w2")

func resuming(t *testing.T, in *checks.Input) {
	in.Journal = factstest.Journal(t, nil, "upgrade-1 opened", "upgrade-1 turn-begun w2 drain").Of("upgrade-1")
}

func file(path, content string) edit {
	return func(_ *testing.T, in *checks.Input) { factstest.Write(in.Host("m1"), path, content) }
}

func config(content string) edit { return file(facts.MasterConfig, content) }

// authority is a self-signed certificate that ends in some days, and its key.
func authority(t *testing.T, days time.Duration) (certificate, key string) {
	private := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{NotAfter: now.Add(days * checks.Day), IsCA: true, BasicConstraintsValid: true}
	encode := func(kind string, der []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return encode("CERTIFICATE", der, err), encode("PRIVATE KEY", keyDER, keyErr)
}

func TestARestartOfAnyHostNeedsCertificatesThatLast(t *testing.T) {
	ending := func(path string, days time.Duration) edit {
		certificate, _ := authority(t, days)
		return file(path, certificate)
	}
	named := config("servingInfo: {namedCertificates: [{certFile: named.crt}]}")
	judge(t, "certificate-expiry", "w1", change.AwaitOldNode{}, rows{
		"expired":                {edits{ending(facts.MasterCA, -1)}, "error@m1"},
		"expired, when resuming": {edits{ending(facts.MasterCA, -1), resuming}, "warning@m1"},
		"expired, but named":     {edits{named, ending(facts.MasterDir+"/named.crt", -1)}, "warning@m1"},
		"within 30 days":         {edits{ending(facts.MasterCA, 29)}, "warning@m1"},
		"beyond 30 days":         {edits{ending(facts.MasterCA, 31)}, ""},
	})
}

func TestAStartingMasterNeedsOneCAWithItsKey(t *testing.T) {
	ca, key := authority(t, 365)
	other, otherKey := authority(t, 365)
	judge(t, "signing-ca", "m1", change.AwaitMasterPods{}, rows{
		"a pair":                {edits{file(facts.MasterCA, ca), file(facts.MasterCAKey, key)}, ""},
		"a chain":               {edits{file(facts.MasterCA, ca+other), file(facts.MasterCAKey, key)}, "error@m1"},
		"another key":           {edits{file(facts.MasterCA, ca), file(facts.MasterCAKey, otherKey)}, "error@m1"},
		"no key, when resuming": {edits{file(facts.MasterCA, ca), resuming}, "error@m1"},
	})
}

func TestAStartingMasterNeedsItsFilesWhereItsPodsSeeThem(t *testing.T) {
	inside, outside := config("servingInfo: {keyFile: a.key}"), config("servingInfo: {keyFile: /srv/site/a.key}")
	audited := config("auditConfig: {auditFilePath: /srv/site/audit.log}")
	mount := func(folder string) edit {
		return func(t *testing.T, in *checks.Input) {
			for _, manifest := range facts.MasterManifests {
				file(manifest, fmt.Sprintf("spec: {containers: [{volumeMounts: [{name: site, mountPath: %s}]}], volumes: [{name: site, hostPath: {path: %[1]s}}]}", folder))(t, in)
			}
		}
	}
	const mounting = "spec: {containers: [{volumeMounts: [{name: site, mountPath: /srv/site}]}], volumes: [{name: site, %s}]}"
	forControllers := file(facts.ControllersManifest, fmt.Sprintf(mounting, "hostPath: {path: /srv/site}"))
	notFromHost := file(facts.APIManifest, fmt.Sprintf(mounting, "emptyDir: {}"))
	judge(t, "missing-file", "m1", change.AwaitMasterBuild{}, rows{
		"gone":                {edits{inside}, "error@m1"},
		"gone, when resuming": {edits{inside, resuming}, "error@m1"},
		"gone from a mount":   {edits{outside, mount("/srv/site")}, "error@m1"},
		"there":               {edits{inside, file(facts.MasterDir+"/a.key", "key")}, ""},
	})
	judge(t, "master-files", "m1", change.AwaitMasterBuild{}, rows{
		"outside the mounts":     {edits{outside}, "error@m1"},
		"in the master's folder": {edits{inside}, ""},
		"in an added mount":      {edits{outside, mount("/srv/site/")}, ""},
		"beside an added mount":  {edits{outside, mount("/srv/si")}, "error@m1"},
		"mounted into one pod":   {edits{outside, forControllers}, "error@m1"},
		"left to the conversion": {edits{asServices, outside}, ""},
	})
	judge(t, "audit-log", "m1", change.AwaitMasterBuild{}, rows{
		"outside the mounts": {edits{audited}, "warning@m1"},
		"in an added mount":  {edits{audited, mount("/srv/site")}, ""},
		"in an emptyDir":     {edits{audited, notFromHost}, "warning@m1"},
		"on standard output": {edits{config("auditConfig: {auditFilePath: '-'}")}, ""},
	})
}

// The preflight holds these files only for a master that returns, so an empty impact cannot occur with them.
func TestAReturningMasterNeedsTheFilesOfItsKeptConfiguration(t *testing.T) {
	for want, missing := range map[string][]facts.Reference{"": nil, "error@m1": {{Path: facts.MasterDir + "/a.key"}}} {
		in := input(t, config("servingInfo: {keyFile: only-in-the-present-configuration.key}"))
		in.Impact.Add(in.Host("m1"), change.PutBack{}, false)
		in.Impact.Add(in.Host("m1"), change.AwaitMasterUnits{}, false)
		in.Preflight.MissingOnReturn = map[string][]facts.Reference{"m1": missing}
		if got := said(in, "missing-file"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStartingMasterNeedsEtcd3(t *testing.T) {
	backend := func(name string) edit {
		return config("kubernetesMasterConfig: {apiServerArguments: {storage-backend: [" + name + "]}}")
	}
	judge(t, "storage-backend", "m1", change.AwaitMasterPods{}, rows{
		"services on etcd3":    {edits{asServices, backend("etcd3")}, ""},
		"services with no key": {edits{asServices}, "error@m1"},
		"pods with no key":     {nil, ""},
		"pods on etcd2":        {edits{backend("etcd2")}, "error@m1"},
	})
}

func TestRestartingTheOnlyMasterIsAnOutage(t *testing.T) {
	table := rows{"one master": {nil, "warning@"}, "three masters": {edits{cluster(factstest.New, "m1", "m2", "m3")}, ""}}
	judge(t, "outage", "m1", change.AwaitMasterPods{}, table)
	judge(t, "outage", "m1", change.AwaitEtcdPod{}, table)
	judge(t, "outage", "w1", change.Drain{}, rows{"a worker": {nil, ""}})
}

// pod has a controller of some kind, unless that is empty, and a grace period.
func pod(node, kind string, grace time.Duration) edit {
	return func(_ *testing.T, in *checks.Input) {
		in.API.Pods = append(in.API.Pods, kube.Pod{
			Metadata: kube.Meta{Namespace: "shop", Name: "web", Labels: map[string]string{"app": "web"}, OwnerReferences: []kube.Owner{{Kind: kind, Controller: kind != ""}}},
			Spec:     kube.PlacedSpec{NodeName: node, PodSpec: &kube.PodSpec{TerminationGracePeriodSeconds: int64(grace.Seconds())}},
		})
		in.API.Index(nil, nil)
	}
}

// spareNode gives the evicted pods somewhere to go.
func spareNode(_ *testing.T, in *checks.Input) {
	node := kube.Node{Metadata: kube.Meta{Name: "w2"}}
	node.Status.Conditions, node.Status.Allocatable = kube.Conditions{{Type: "Ready", Status: "True"}}, map[string]string{"pods": "10"}
	in.API.Nodes = append(in.API.Nodes, node)
	in.API.Index(nil, nil)
}

// budget is for an application of three pods.
func budget(app string, healthy, needed int) edit {
	return func(_ *testing.T, in *checks.Input) {
		b := kube.DisruptionBudget{Metadata: kube.Meta{Namespace: "shop", Name: fmt.Sprint("budget-", len(in.API.Budgets))}}
		b.Spec.Selector = &kube.Selector{MatchLabels: map[string]string{"app": app}}
		b.Status.ExpectedPods, b.Status.CurrentHealthy, b.Status.DesiredHealthy, b.Status.DisruptionsAllowed = 3, healthy, needed, healthy-needed
		in.API.Budgets = append(in.API.Budgets, b)
	}
}

func TestADrainNeedsPodsThatComeBackAndEndInTime(t *testing.T) {
	forced := func(_ *testing.T, in *checks.Input) { in.ForceDrain = true }
	judge(t, "bare-pods", "w1", change.Drain{}, rows{
		"bare":              {edits{pod("w1", "", 0)}, "error@w1"},
		"bare, with force":  {edits{pod("w1", "", 0), forced}, "warning@w1"},
		"on another node":   {edits{pod("w2", "", 0)}, ""},
		"with a controller": {edits{pod("w1", "ReplicaSet", 0)}, ""},
	})
	limit := input(t).Settings.Rollout.DrainTimeout
	judge(t, "slow-pods", "w1", change.Drain{}, rows{
		"over the limit": {edits{pod("w1", "ReplicaSet", limit+time.Second)}, "warning@w1"},
		"at the limit":   {edits{pod("w1", "ReplicaSet", limit)}, ""},
		"never evicted":  {edits{pod("w1", "DaemonSet", 2*limit)}, ""},
	})
}

func TestADrainNeedsBudgetsThatLetItsPodsGo(t *testing.T) {
	web := pod("w1", "ReplicaSet", 0)
	judge(t, "disruption-budget", "w1", change.Drain{}, rows{
		"never spares a pod":         {edits{web, budget("web", 3, 3)}, "error@"},
		"spares none for now":        {edits{web, budget("web", 2, 2)}, "warning@"},
		"for other pods":             {edits{web, budget("db", 3, 3)}, ""},
		"spares one, and two move":   {edits{web, web, budget("web", 3, 2), spareNode}, ""},
		"spares one, and two cannot": {edits{web, web, budget("web", 3, 2)}, "error@w1"},
	})
	judge(t, "shared-budget", "w1", change.Drain{}, rows{
		"two for one pod": {edits{web, budget("web", 3, 1), budget("web", 3, 2)}, "error@"},
		"one each":        {edits{web, budget("web", 3, 1), budget("db", 3, 2)}, ""},
	})
}
