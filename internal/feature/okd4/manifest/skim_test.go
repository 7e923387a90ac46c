package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func outline(o Object) []string {
	items := 0
	for range o.Items() {
		items++
	}
	return []string{fmt.Sprint(o.Line, o.APIVersion, o, o.Parent, o.IsList(), o.IsTemplate(), items, o.Body.Get("spec").Line())}
}

// skimDiff holds Skim against Parse, which reads each document whole.
func skimDiff(name, text string) string {
	whole := Parse(name, []byte(text))
	want := Summary[string]{Objects: len(whole.Objects), Findings: whole.Findings}
	for _, o := range whole.Objects {
		want.Notes = append(want.Notes, outline(o)...)
	}
	return cmp.Diff(want, skim(source{name: name, text: text}, outline), cmpopts.EquateEmpty())
}

func TestSkimAgreesWithParse(t *testing.T) {
	for name, c := range parseCases {
		if diff := skimDiff(name, c.content); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSkimAgreesWithParseOnYAMLLists(t *testing.T) {
	const sound = "- apiVersion: v1\n  kind: Pod\n  spec: {}\n"
	heads := []string{"apiVersion: v1\n", "apiVersion: v1\n", "", pod + "---\n# c\napiVersion: v1\n", "x: 'a\n", "x: &a {}\napiVersion: v1\n"}
	odd := []string{
		"- metadata: {name: a}\n", "-\n", "# c\n", "\n", "- a: |\n    - b\n", "- a: 'b\n", "- c'\n", "- a: [b,\n", "- &a {apiVersion: v1, kind: Job}\n", "- *a\n",
		"- a: b: c\n", "\t- a\n", " a: b\n", "- a: \"b\u2028  c\"\n", "- apiVersion: v1\n  kind: List\n  items:\n  - kind: Pod\n", "-a\n",
	}
	tails := []string{"kind: List\n", "kind: PodList\n", "kind: Template\n", "", "kind: List\nitems: []\n", "kind: [\n", "b'\nkind: List", "- a\n", "kind: List\n...\na: b\n"}
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(heads).Draw(t, "head") + rapid.SampledFrom([]string{"items:\n", "objects:\n"}).Draw(t, "key")
		indent := rapid.SampledFrom([]string{"", "  "}).Draw(t, "indent")
		for _, item := range rapid.SliceOfN(rapid.OneOf(rapid.Just(sound), rapid.SampledFrom(odd)), 2, 6).Draw(t, "items") {
			for line := range strings.Lines(item) {
				text += indent + line
			}
		}
		text += rapid.SampledFrom(tails).Draw(t, "tail")
		if diff := skimDiff("f", text); diff != "" {
			t.Fatalf("%s\n%s", text, diff)
		}
	})
}

func TestSkimAgreesWithParseOnJSONLists(t *testing.T) {
	const item = "{\"apiVersion\": \"v1\",\n\"kind\": \"Pod\", \"items\": null}"
	const text = "{\"apiVersion\": \"v1\", \"items\":\n[" + item + ",\n1, {}, [" + item + "]],\n\"kind\": \"List\"}\n[\n" + item + "]"
	for end := range len(text) + 1 {
		if diff := skimDiff("f.json", text[:end]); diff != "" {
			t.Errorf("%s\n%s", text[:end], diff)
		}
	}
}

func TestSkimHoldsOneItemAtATime(t *testing.T) {
	for _, list := range []string{
		"apiVersion: v1\nitems:\n" + strings.Repeat("- {apiVersion: v1, kind: Pod}\n", 9) + "kind: List\n",
		`{"apiVersion": "v1", "items": [` + strings.Repeat(`{"apiVersion": "v1", "kind": "Pod"},`, 9) + `null], "kind": "List"}`,
	} {
		got := skim(source{text: list}, func(o Object) []int { return []int{len(o.Body.Get("items").Items())} })
		if got.Objects != 10 || got.Notes[0] > 1 {
			t.Errorf("%s: got %+v", list, got)
		}
	}
}

func TestSkimRefusesWhatIsTooLargeForOnePiece(t *testing.T) {
	const document = "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"a\":%s1}\n"
	got := skim(source{text: fmt.Sprintf(document+document, strings.Repeat(" ", largestSkimmed), "")}, outline)
	if got.Objects != 1 || len(got.Findings) != 1 || !strings.Contains(got.Findings[0].Message, "larger than 24 MiB") {
		t.Errorf("got %+v", got)
	}
	if _, err := decodeYAML(1, len(pod)-1, pod); err == nil {
		t.Error("YAML beyond the limit was read")
	}
}
