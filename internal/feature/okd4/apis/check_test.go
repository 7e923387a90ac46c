package apis

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/release"
	"github.com/okdup/okdup/internal/testkit/corpus"
)

func check(t testing.TB, minor int, path, stdin string) *Report {
	t.Helper()
	c := NewChecker(release.Four(minor))
	if err := c.Files(t.Context(), []string{path}, strings.NewReader(stdin)); err != nil {
		t.Fatal(err)
	}
	return c.Report()
}

func TestAnAPIIsAnErrorFromTheReleaseThatRemovesIt(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind string
		minor            int
		replacement      string
		renameOnly       bool
	}{
		{"extensions/v1beta1", "Deployment", 4, "apps/v1", false},
		{"extensions/v1beta1", "NetworkPolicy", 4, "networking.k8s.io/v1", true},
		{"extensions/v1beta1", "PodSecurityPolicy", 4, "policy/v1beta1", true},
		{"extensions/v1beta1", "Ingress", 9, "networking.k8s.io/v1", false},
		{"storage.k8s.io/v1beta1", "StorageClass", 9, "storage.k8s.io/v1", true},
		{"storage.k8s.io/v1beta1", "CSIStorageCapacity", 14, "storage.k8s.io/v1", true},
		{"policy/v1beta1", "PodSecurityPolicy", 12, "", false},
		{"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", 20, "admissionregistration.k8s.io/v1", true},
		{"Batch/V1beta1.", "cronjob", 12, "batch/v1", true},
		{"v1", "DeploymentConfig", 11, "apps.openshift.io/v1", true},
		{"v1", "RouteList", 11, "route.openshift.io/v1", true},
		{"v1", "RoleBinding", 11, "authorization.openshift.io/v1", true},
	} {
		f := fmt.Sprintf("apiVersion: %s\nkind: %s\nitems: []\n", c.apiVersion, c.kind)
		before, after := check(t, c.minor-1, "-", f), check(t, c.minor, "-", f)
		if before.Findings.Err() != nil || after.Findings.Count(diag.Error) != 1 {
			t.Errorf("%v: before: %v; after: %v", c, before.Findings, after.Findings)
		} else if use := after.Uses[0]; use.Replacement != c.replacement || use.RenameOnly != c.renameOnly {
			t.Errorf("%v: got %+v", c, use)
		}
	}
}

func TestNoReplacementIsRemovedToo(t *testing.T) {
	for target := release.First; target <= release.Last; target++ {
		for api := range removals {
			r, _ := Find(api, target)
			if next, found := removals[API{r.Replacement, api.Kind}.key()]; found && next.In <= target {
				t.Errorf("on %s, %s is replaced by %s", target, api, next.API)
			}
			if r.Replacement == "" && r.Changes == "" {
				t.Errorf("%s has no advice", api)
			}
		}
	}
}

func TestNoReplacementIsUrgedBeforeItIsServed(t *testing.T) {
	for _, r := range removals {
		if r.replacementSince() > r.In {
			t.Errorf("%s is removed before %s is served", r.API, r.Replacement)
		}
	}
	f := "apiVersion: batch/v1beta1\nkind: CronJob\n"
	for minor, want := range map[int]string{7: "once on 4.8, the first release that serves it, use batch/v1", 8: "before that update, use batch/v1"} {
		if findings := check(t, minor, "-", f).Findings; len(findings) != 1 || !strings.HasPrefix(findings[0].Fix, want) {
			t.Errorf("4.%d: got %+v, want %q", minor, findings, want)
		}
	}
}

func TestATypedListIsNotReportedBesideItsItems(t *testing.T) {
	for _, list := range []string{
		"apiVersion: batch/v1beta1\nkind: CronJobList\nitems:\n- apiVersion: batch/v1\n- metadata: {name: a}\n",
		`{"apiVersion": "batch/v1beta1", "kind": "CronJobList", "items": [{"apiVersion": "batch/v1"}, {"metadata": {"name": "a"}}]}`,
	} {
		if report := check(t, 16, "-", list); report.Objects != 3 || len(report.Uses) != 1 || report.Uses[0].Object != "CronJob a" {
			t.Errorf("%s: got %+v", list, report)
		}
	}
}

func TestPublishedOperators(t *testing.T) {
	dir := corpus.Dir(t, "okd4")
	withOldCRD := []string{"cockroachdb/2.1.1", "cockroachdb/2.1.11", "cockroachdb/3.0.7", "hawtio-operator/0.2.0", "hawtio-operator/0.3.0", "snapscheduler/1.1.1"}
	for minor, want := range map[int][]string{8: nil, 9: withOldCRD, 23: withOldCRD} {
		var got []string
		for _, f := range check(t, minor, dir, "").Findings {
			if f.Severity == diag.Info {
				continue
			}
			if f.Severity != diag.Error || f.Line != 1 || !strings.Contains(f.Message, "apiextensions.k8s.io/v1beta1, which 4.9 removes") {
				t.Errorf("4.%d: unexpected %v", minor, f)
			}
			got = append(got, strings.TrimPrefix(filepath.Dir(filepath.Dir(f.File)), dir+"/operators/"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("4.%d: %s", minor, diff)
		}
	}
}

func FuzzFiles(f *testing.F) {
	f.Add("apiVersion: v1\nkind: Template\nobjects:\n- {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {apiVersion: v1, kind: DeploymentConfig}}}")
	f.Add("apiVersion: a/v1\nkind: ClusterServiceVersion\nspec: {nativeAPIs: [{group: batch, version: v1beta1, kind: CronJob}], customresourcedefinitions: {owned: [{resources: [{version: v1beta1, kind: Ingress}]}]}}")
	f.Fuzz(func(t *testing.T, content string) {
		for _, use := range check(t, 16, "-", content).Uses {
			if use.Line < 1 || use.RemovedIn == "" || use.Object == "" {
				t.Errorf("incomplete: %+v", use)
			}
		}
	})
}
