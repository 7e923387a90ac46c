package nodegroup

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const (
	oldFlags = "{'key': 'kubeletArguments.experimental-allowed-unsafe-sysctls', 'value': ['net.core.somaxconn']}, " +
		"{'key': 'kubeletArguments.experimental-qos-reserved', 'value': ['memory=50%']}"
	newFlags = "{'key': 'kubeletArguments.allowed-unsafe-sysctls', 'value': ['net.core.somaxconn']}, " +
		"{'key': 'kubeletArguments.qos-reserved', 'value': ['memory=50%']}, {'key': 'kubeletArguments.feature-gates', 'value': ['QOSReserved=true']}"
	onlyAt311 = "{'key': 'kubeletArguments.node-status-max-images', 'value': ['9']}, {'key': 'proxyArguments.feature-gates', 'value': ['Sysctls=true']}"
	pin311    = "openshift_release=3.11"
)

func loadFor(t *testing.T, r *release.Release, edits string, variables ...string) (*Set, diag.Findings) {
	t.Helper()
	return Load(oneHost(t, edits, variables...), r)
}

// over renders the only group over an earlier result, and fails on any error or drift.
func over(t *testing.T, s *Set, earlier ConfigMap, upgrading bool) ConfigMap {
	t.Helper()
	live := Live{Upgraded: true, Upgrading: upgrading, ConfigMaps: map[string]map[string]string{"all": earlier.Data}, Records: map[string]string{"all": earlier.Record}}
	configMaps, findings := s.Render(live)
	for _, f := range findings {
		if f.Severity != diag.Info {
			t.Errorf("%s: %s", f.Severity, f.Message)
		}
	}
	return configMaps[0]
}

func fresh(t *testing.T, r *release.Release, edits string, variables ...string) (*Set, ConfigMap) {
	t.Helper()
	s, findings := loadFor(t, r, edits, variables...)
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	configMaps, _ := s.Render(Live{})
	return s, configMaps[0]
}

func sameConfig(t *testing.T, got, want ConfigMap) {
	t.Helper()
	if diff := DiffFiles("want", "got", want.Data, got.Data); diff != "" {
		t.Error(diff)
	}
}

func TestAnUpgradedGroupEndsAsANewOne(t *testing.T) {
	for name, c := range map[string]struct{ before, after, oldVariable, newVariable string }{
		"stock":               {},
		"old names":           {before: oldFlags, after: oldFlags},
		"new names":           {before: oldFlags, after: newFlags},
		"edits removed":       {before: oldFlags},
		"an update":           {after: "{'key': 'kubeletArguments', 'action': 'update', 'value': {'experimental-qos-reserved': ['memory=1%']}}"},
		"an append":           {after: "{'key': 'kubeletArguments.experimental-allowed-unsafe-sysctls', 'action': 'append', 'value': 'kernel.msg*'}"},
		"a pin that moves":    {oldVariable: "oreg_url=mirror.test/o-${component}:v3.10.0", newVariable: "oreg_url=mirror.test/o-${component}:v3.11"},
		"a pin that does not": {oldVariable: "oreg_url=mirror.test/o-${component}:v3.10", newVariable: "oreg_url=mirror.test/o-${component}:v3.10"},
		"a new mirror":        {newVariable: "oreg_url=mirror.test/o-${component}:${version}"},
	} {
		t.Run(name, func(t *testing.T) {
			_, before := fresh(t, release.V310, c.before, c.oldVariable)
			s, want := fresh(t, release.V311, c.after, c.newVariable)
			if text := want.Data[NodeConfigKey]; strings.Contains(text, "experimental-") || strings.Contains(text, "v3.10") {
				t.Errorf("a new group has:\n%s", text)
			}
			got := over(t, s, before, true)
			sameConfig(t, got, want)
			for _, upgrading := range []bool{true, false} {
				if diff := cmp.Diff(got, over(t, s, got, upgrading)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestAnOldNameIsAWarningThatGivesTheNewOne(t *testing.T) {
	_, want := fresh(t, release.V311, newFlags)
	_, got := fresh(t, release.V311, oldFlags)
	if diff := cmp.Diff(want.Data, got.Data); diff != "" {
		t.Error(diff)
	}
	_, findings := loadFor(t, release.V311, oldFlags)
	if len(findings) != 2 || findings[1].Severity != diag.Warning || !strings.Contains(findings[1].Fix, "kubeletArguments.qos-reserved in the edit, and add QOSReserved=true") {
		t.Errorf("got %+v", findings)
	}
}

func TestAnUpgradeKeepsHandEdits(t *testing.T) {
	_, before := fresh(t, release.V310, "")
	document, _ := nodeconfig.Parse(before.Data[NodeConfigKey])
	document = set(document, "kubeletArguments.experimental-qos-reserved", list("memory=50%"))
	document = set(document, "kubeletArguments.runtime-cgroups", list("/own.slice"))
	document = set(document, gatesKey, list("HugePages=true", rotation))
	document = set(document, imageFormatKey, pyvalue.NewString("mirror.test/o-${component}:v3.10.0"))
	s, _ := fresh(t, release.V311, "")
	for _, record := range []string{"", before.Record} {
		text, messages := rendered(s, Live{Upgraded: true, Upgrading: true, ConfigMaps: existing(nodeconfig.Format(document)), Records: map[string]string{"all": record}})
		got, _ := nodeconfig.Parse(text)
		for key, want := range map[string]string{
			"kubeletArguments.qos-reserved": "memory=50%", "kubeletArguments.runtime-cgroups": "/own.slice", "kubeletArguments.kubelet-cgroups": "/systemd/system.slice",
			gatesKey: "HugePages=true," + rotation + ",QOSReserved=true", imageFormatKey: "mirror.test/o-${component}:v3.11",
		} {
			if have := shown(get(got, key)); have != want || strings.Contains(messages, "error") {
				t.Errorf("%s is %s, want %s\n%s", key, have, want, messages)
			}
		}
	}
}

func TestALateServingGateMovesUpWithoutARestartOfItsOwn(t *testing.T) {
	s, stock := fresh(t, release.V311, "")
	late := strings.Replace(stock.Data[NodeConfigKey], "=true,Rotate", "=true\n  - Rotate", 1)
	if got, messages := rendered(s, Live{Upgraded: true, ConfigMaps: existing(late)}); got != late || !strings.Contains(messages, "to renew its certificates") {
		t.Errorf("at rest:\n%s\n%s", messages, got)
	}
	sameConfig(t, over(t, s, ConfigMap{Data: existing(late)["all"]}, true), stock)
	carried, _ := CarryTo(release.V311, existing(late)["all"])
	sameConfig(t, ConfigMap{Data: carried}, stock)
}

func TestOnlyAnInventoryFor311IsCarriedBack(t *testing.T) {
	_, want := fresh(t, release.V310, oldFlags, "oreg_url=mirror.test/o-${component}:v3.10")
	s, got := fresh(t, release.V310, newFlags+", "+onlyAt311, "oreg_url=mirror.test/o-${component}:v3.11")
	sameConfig(t, got, want)
	sameConfig(t, over(t, s, got, false), want)
	if _, findings := loadFor(t, release.V310, onlyAt311, pin311); len(findings) != 2 || findings[0].Severity != diag.Info {
		t.Errorf("got %+v", findings)
	}
	for _, edits := range []string{newFlags, onlyAt311} {
		if _, findings := loadFor(t, release.V310, edits); findings.Err() == nil {
			t.Errorf("3.10 takes %s", edits)
		}
	}
	// Without its gate the flag does nothing at 3.11, and would at 3.10.
	_, got = fresh(t, release.V310, "{'key': 'kubeletArguments.qos-reserved', 'value': ['memory=50%']}", pin311)
	_, want = fresh(t, release.V310, "")
	sameConfig(t, got, want)
}

func TestWhatHasNoSuccessorIsRefusedByName(t *testing.T) {
	for edit, want := range map[string]string{
		"{'key': 'kubeletArguments.enable-custom-metrics', 'value': ['true']}":       "enable-custom-metrics: the flag ended with 3.10",
		"{'key': 'kubeletArguments.rkt-path', 'value': ['/a']}":                      "rkt-path: the flag ended with 3.10",
		"{'key': 'kubeletArguments.feature-gates', 'value': ['Accelerators=false']}": "the gate Accelerators ended with 3.10",
		"{'key': 'proxyArguments.feature-gates', 'value': ['Accelerators=true']}":    "the gate Accelerators ended with 3.10",
	} {
		_, live := fresh(t, release.V310, edit)
		_, inInventory := loadFor(t, release.V311, edit)
		s, _ := fresh(t, release.V311, "")
		_, byHand := s.Render(Live{Upgraded: true, Upgrading: true, ConfigMaps: existing(live.Data[NodeConfigKey])})
		_, carried := CarryTo(release.V311, live.Data)
		for _, findings := range []diag.Findings{inInventory, byHand, carried} {
			if err := findings.Err(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", edit, err)
			}
		}
	}
}

func TestCarryToGoesBackWithoutTheInventory(t *testing.T) {
	const cgroups = ", {'key': 'kubeletArguments', 'action': 'update', 'value': {'kubelet-cgroups': ['/systemd/system.slice'], 'runtime-cgroups': ['/systemd/system.slice']}}"
	_, want := fresh(t, release.V310, oldFlags+cgroups)
	_, live := fresh(t, release.V311, newFlags+", "+onlyAt311)
	got, findings := CarryTo(release.V310, live.Data)
	sameConfig(t, ConfigMap{Data: got}, want)
	if findings.Err() != nil || len(findings) != 5 {
		t.Errorf("got %+v", findings)
	}
	got[NodeConfigKey] = "# A comment.\n" + got[NodeConfigKey]
	if again, findings := CarryTo(release.V310, got); !maps.Equal(again, got) || len(findings) > 0 {
		t.Errorf("got %v, %+v", again, findings)
	}
	_, live = fresh(t, release.V311, "{'key': 'proxyArguments.proxy-port-range', 'value': ['40000+10']}")
	if _, findings := CarryTo(release.V310, live.Data); findings.Err() == nil {
		t.Error("3.10 takes a port range that only 3.11 reads")
	}
}
