package nodegroup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// marks reads words such as "a=b:NoSchedule" and "rack=r1".
func marks(text string) Marks {
	m := Marks{Taints: map[string]string{}, Labels: map[string]string{}}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		if value, effect, isTaint := strings.Cut(value, ":"); isTaint {
			m.Taints[TaintID(key, effect)] = value
			continue
		}
		m.Labels[key] = value
	}
	return m
}

func TestAMarkingTouchesOnlyItsOwn(t *testing.T) {
	for name, test := range map[string]struct {
		wanted, takesOver, group, present, noted string
		put, removed, foreign, own               string
		needed                                   bool
	}{
		"new":                   {wanted: "a=1:NoSchedule r=1", present: "b=1:NoSchedule", put: "a=1:NoSchedule r=1", own: "a=1:NoSchedule r=1", needed: true},
		"done":                  {wanted: "r=1", present: "r=1", noted: "r=1", own: "r=1"},
		"there already":         {wanted: "a=1:NoSchedule r=1", present: "a=1:NoSchedule r=1"},
		"another effect":        {wanted: "a=1:NoExecute", present: "a=1:NoSchedule", put: "a=1:NoExecute", own: "a=1:NoExecute", needed: true},
		"a person's value":      {wanted: "a=1:NoSchedule r=1", present: "a=2:NoSchedule r=2", foreign: "a=2:NoSchedule r=2"},
		"a new value":           {wanted: "r=2", present: "r=1", noted: "r=1", put: "r=2", own: "r=2", needed: true},
		"no longer wanted":      {present: "a=1:NoSchedule r=1 s=1", noted: "a=1:NoSchedule r=1", removed: "a=1:NoSchedule r=1", needed: true},
		"changed by a person":   {present: "r=2", noted: "r=1", needed: true},
		"removed by a person":   {wanted: "r=1", noted: "r=1", put: "r=1", own: "r=1", needed: true},
		"now the group's":       {group: "r=1", present: "r=1", noted: "r=1", needed: true},
		"no longer the group's": {wanted: "r=1", takesOver: "r=1", present: "r=1", put: "r=1", own: "r=1", needed: true},
		"changed before that":   {wanted: "r=1", takesOver: "r=1", present: "r=2", foreign: "r=2"},
		"in the ConfigMap":      {wanted: "r=1", group: "r=2", foreign: "r=2"},
	} {
		marking := Marking{Wanted: marks(test.wanted), TakesOver: marks(test.takesOver), GroupLabels: marks(test.group).Labels}
		got := marking.On(marks(test.present), marks(test.noted))
		if !got.Put.Equal(marks(test.put)) || !got.Removed.Equal(marks(test.removed)) || !got.Foreign.Equal(marks(test.foreign)) ||
			!got.Own.Equal(marks(test.own)) || got.Needed != test.needed {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnlyANoteOfThisFormatIsRead(t *testing.T) {
	own := marks("example.com/a=:NoExecute r=1")
	if read, err := ParseMarksNote(own.Note()); err != nil || !read.Equal(own) {
		t.Errorf("got %v, %v", read, err)
	}
	for _, text := range []string{"{", "{}", `{"apiVersion":"okdup/v2"}`, `{"apiVersion":"okdup/v1","labels":[]}`} {
		if _, err := ParseMarksNote(text); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func TestHostLabels(t *testing.T) {
	for value, want := range map[string]string{
		`{'rack': 'r1', 'slot': 7}`:                 "rack=r1 slot=7",
		`['rack=r1', 'a=b,c=']`:                     "rack=r1 a=b c=",
		`rack=r1`:                                   "rack=r1",
		`{'node-role.kubernetes.io/infra': 'true'}`: "",
		`{}`: "",
	} {
		s, findings := load(t, "", HostLabelsVariable+"="+value)
		if got := (Marks{Labels: s.HostLabels("m1")}); findings.Err() != nil || !got.Equal(marks(want)) {
			t.Errorf("%s: got %v, %v", value, got, findings)
		}
	}
	for value, want := range map[string]string{
		`{'rack': 'row 1'}`:    "write 'rack=row-1'",
		`{'rack': 'a,b=c'}`:    "has a value that Kubernetes refuses",
		`rack`:                 "has no =VALUE",
		`{'rack': ['a', 'b']}`: "is not a dict of labels",
		`{'rack': 'r1'`:        "is not a dict of labels",
		`rack=a,rack=b`:        `as both "a" and "b"`,
		`{'node-role.kubernetes.io/infra': 'no'}`: "the sync pod would put that back",
		`{'kubernetes.io/hostname': 'm2'}`:        "only the kubelet may set",
		`okdup/hold=true`:                         "only okdup itself may set",
	} {
		_, findings := load(t, "", HostLabelsVariable+"="+value)
		if len(findings) != 1 {
			t.Errorf("%s: got %v", value, findings)
			continue
		}
		if f := findings[0]; f.Severity != diag.Error || f.Host != "m1" || f.Line != 8 || !strings.Contains(f.Message+f.Fix, want) {
			t.Errorf("%s: got %+v, want %q", value, f, want)
		}
	}
}

func TestAGroupsTaints(t *testing.T) {
	taintEdit := func(value string) string { return fmt.Sprintf("{'key': '%s', 'value': %s}", taintsKey, value) }
	plain, _ := load(t, "")
	before, _ := rendered(plain, Live{})
	tainted, findings := load(t, taintEdit("['a=1:NoSchedule,a=:NoExecute']"))
	after, _ := rendered(tainted, Live{})
	if got := tainted.HostMarks("m1", RegisteredMarks(after)); len(findings) > 0 || !got.Equal(marks("a=1:NoSchedule a=:NoExecute")) {
		t.Errorf("got %v, %v", got, findings)
	}
	if impact := ImpactOf(map[string]string{NodeConfigKey: before}, map[string]string{NodeConfigKey: after}); len(impact.Keys) != 1 || len(impact.Disruptive) > 0 {
		t.Errorf("the impact is %+v", impact)
	}
	for value, want := range map[string]string{
		"['a=1:NoSchedule,a=2:NoSchedule']":    "the API refuses such a Node",
		"['a=1:NoSchedule', 'b=2:NoSchedule']": "write ['a=1:NoSchedule,b=2:NoSchedule']",
	} {
		if _, findings := load(t, taintEdit(value)); len(findings) != 1 || !strings.Contains(findings[0].Message+findings[0].Fix, want) {
			t.Errorf("%s: got %v, want %q", value, findings, want)
		}
	}
}
