package main

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/inventory"
)

// foundAs names the check for the standing faults that are not named after theirs.
var foundAs = map[string]string{
	"half-upgraded": "way-back", "half-upgraded-masters": "way-back",
	"emptydir-registry": "registry-storage", "deployer-pod": "rollouts", "unsupported-cloud-provider": "cloud-provider",
	"no-old-packages": "rollback-packages", "dead-repository": "repositories", "disk-full": "disk-space",
	"other-node-certificate": "node-name", "retired-mirror": "repositories", "loopback-identity": "loopback-kubeconfig", "pinned-budget": "disruption-budget",
}

// largerCluster is for the faults that one master and two workers cannot show.
var largerCluster = map[string]string{
	"gluster-health": "storage.ini", "gluster-replicas": "storage.ini", "data-store": "storage.ini", "service-catalog": "add-ons.ini",
	"one-cluster": "etcd-apart.ini", "etcd-members": "etcd-apart.ini", "htpasswd-users": "etcd-apart.ini", "batch-room": "two-at-once.ini",
	"registry-login": "cloud.ini", "cloud-files": "cloud.ini", "flex-volumes": "containerized.ini",
}

// atRelease is for the faults that need node groups.
var atRelease = map[string]string{"node-drift": "3.10", "node-config-drift": "3.11", "unmanaged-followers": "3.10", "host-lost": "3.10"}

var foundByNoCheck = []string{"renewal-due", "forged-requests", "newer-build", "bad-build", "stale-image", "os-updates"}

// foundFor311 need a plan with --to 3.11, and are left to the lab's table of faults and operations.
var foundFor311 = []string{
	"removed-api-flag", "removed-gate", "removed-plugin", "removed-kubelet-flag", "renamed-kubelet-flag", "late-rotation-gate",
	"pod-sysctls", "priority-class", "no-new-excluder", "no-exact-tag",
}

// Each standing fault has to change what its check says of a cluster that is otherwise the same.
func TestPlanFindsEachStandingFault(t *testing.T) {
	if testing.Short() {
		t.Skip("a lab for each fault")
	}
	t.Parallel()
	healthy := map[string]diag.Findings{}
	for _, f := range fault.All() {
		if f.Kind != fault.Standing || slices.Contains(foundByNoCheck, f.Name) || slices.Contains(foundFor311, f.Name) {
			continue
		}
		cluster := cmp.Or(largerCluster[f.Name], "one-master.ini")
		if f.Name == "crio" || f.Name == "container-runtime" {
			cluster = "crio.ini"
		}
		if healthy[cluster] == nil {
			healthy[cluster] = findingsWith(t, cluster)
		}
		before, check := healthy[cluster], cmp.Or(foundAs[f.Name], f.Name)
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			findings := findingsWith(t, cluster, f.Name)
			if !slices.ContainsFunc(findings, func(found diag.Finding) bool {
				return found.Check == check && (strings.Contains(found.Message, "accounts/") || !slices.ContainsFunc(before, func(old diag.Finding) bool {
					return old.Check == check && old.Severity == found.Severity && (f.On != fault.Cluster || old.Message == found.Message)
				}))
			}) {
				t.Errorf("no new finding of %s among:\n%v", check, findings)
			}
		})
	}
}

func TestStatusNamesTheRecoveryFromEachDisaster(t *testing.T) {
	if testing.Short() {
		t.Skip("a lab for each fault")
	}
	t.Parallel()
	cases := map[string]struct{ cluster, command string }{
		"master-lost":          {"three-masters.ini", "okdup nodes replace m3.test"},
		"member-lost":          {"etcd-apart.ini", "okdup nodes replace e3.test"},
		"quorum-lost":          {"three-masters.ini", "has its data; unless the others can be brought back: okdup restore --from-member"},
		"etcd-lost":            {"small.ini", "brought back: okdup restore BACKUP"},
		"certificates-expired": {"small.ini", "a certificate has ended: okdup certs renew"},
		"ca-expired":           {"small.ini", "okdup certs renew --ca"},
	}
	for _, f := range fault.All() {
		if f.Kind != fault.Disaster {
			continue
		}
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			dir, path := t.TempDir(), filepath.Join("testdata", "clusters", cases[f.Name].cluster)
			inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
			if err != nil {
				t.Fatal(err)
			}
			running, err := lab.StartAt(t.Context(), inv, dir, "3.10", f.Name)
			if err != nil {
				t.Fatal(err)
			}
			defer running.Close()
			var output strings.Builder
			code := run(rehearsing(t.Context(), dir), []string{"status", "-i", path, "--lab", dir, "-o", "json"}, nil, &output, io.Discard)
			if code != exitFailed || !strings.Contains(output.String(), cases[f.Name].command) {
				t.Errorf("status ended with %d, and should name %q:\n%s", code, cases[f.Name].command, &output)
			}
		})
	}
}

func findingsWith(t *testing.T, cluster string, faults ...string) diag.Findings {
	t.Helper()
	dir := t.TempDir()
	options := inventory.Options{Paths: []string{filepath.Join("testdata", "clusters", cluster)}, ExtraVars: []string{
		"openshift_hosted_registry_storage_kind=nfs osm_default_node_selector=node-role.kubernetes.io/compute=true",
	}}
	inv, err := inventory.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	running, err := lab.StartAt(t.Context(), inv, dir, cmp.Or(atRelease[strings.Join(faults, "")], "3.9"), faults...)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	var output strings.Builder
	args := []string{"plan", "-i", options.Paths[0], "-e", options.ExtraVars[0], "--lab", dir, "--out", filepath.Join(dir, "plan.json"), "-o", "json"}
	run(rehearsing(t.Context(), dir), args, nil, &output, io.Discard)
	var plan struct{ Findings diag.Findings }
	if err := json.Unmarshal([]byte(output.String()), &plan); err != nil {
		t.Fatalf("%v in: %s", err, &output)
	}
	return plan.Findings
}

func TestTheManualNamesEachFault(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "lab.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range fault.All() {
		if !strings.Contains(string(manual), "`"+f.Name+"`") {
			t.Errorf("docs/lab.md lacks the fault %s", f.Name)
		}
	}
}
