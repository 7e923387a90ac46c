package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/corpus"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

func rulesOf(t interface{ Fatal(...any) }, old, next string) string {
	var parsed [2]*Schema
	for i, text := range []string{old, next} {
		var err error
		if parsed[i], err = ParseSchema([]byte("{" + text + "}")); err != nil {
			t.Fatal(text, err)
		}
	}
	var rules []string
	for _, change := range Compare(parsed[0], parsed[1]) {
		rules = append(rules, string(change.Rule))
	}
	return strings.Join(rules, " ")
}

func TestEachRuleBothWays(t *testing.T) {
	const a, object = "properties: {a: {type: string}}", "type: object"
	for _, c := range []struct {
		old, next     string
		forward, back Rule
	}{
		{object, a, Added, Removed},
		{object, "properties: {a: {required: [b], properties: {b: {default: 1}}}}", Added, Removed},
		{object + ", " + preserves + ": true", a + ", " + preserves + ": true", Unknown, Removed},
		{object + ", " + preserves + ": true", "properties: {a: {" + preserves + ": true}}, " + preserves + ": true", Added, Removed},
		{a, a + ", required: [a]", Required, Optional},
		{object, a + ", required: [a]", Required, Removed},
		{"properties: {description: {}}", object, Removed, Added},
		{"type: string", "type: integer, maximum: 1", Retyped, Retyped},
		{"type: string", "x-kubernetes-int-or-string: true", Retyped, Retyped},
		{"anyOf: [{type: integer}, {type: string}]", "x-kubernetes-int-or-string: true", "", ""},
		{"type: string", "type: string, nullable: true", Widened, Narrowed},
		{"type: string", "type: [string, 'null']", Widened, Narrowed},
		{"", "enum: [a]", Narrowed, Widened},
		{"enum: [a]", "enum: [b, a]", Widened, Narrowed},
		{"enum: [a, 1.0, 2020-01-01], required: [a, b]", `enum: ["2020-01-01", 1, "a"], required: [b, a]`, "", ""},
		{"", "pattern: a", Narrowed, Widened},
		{"pattern: a", "pattern: 'a '", Narrowed, Narrowed},
		{"", "format: date", Narrowed, Widened},
		{"format: int32", "format: int64", Widened, Narrowed},
		{"", "default: false", Default, Default},
		{"default: {a: 1, b: 2}", "default: {b: 2, a: 1}", "", ""},
		{"default: 1", "default: '1'", Default, Default},
		{"", "minimum: 0", Narrowed, Widened},
		{"", "minLength: 0, nullable: false, description: x", "", ""},
		{"maximum: 9223372036854775807", "maximum: 9223372036854775806", Narrowed, Widened},
		{"maxItems: 9", "maxItems: 10", Widened, Narrowed},
		{"minProperties: 1", "minProperties: 2", Narrowed, Widened},
		{"maximum: 1", "maximum: 1, exclusiveMaximum: true", Narrowed, Widened},
		{"", "x-kubernetes-preserve-unknown-fields: true", Widened, Narrowed},
		{"", "additionalProperties: false", Narrowed, Widened},
		{object, "additionalProperties: {type: string}", Added, Removed},
		{"additionalProperties: {" + a + "}", "additionalProperties: {type: object}", Removed, Added},
		{"items: {" + a + "}", "items: {type: object}", Removed, Added},
		{"", "x-kubernetes-validations: [{rule: a}]", Narrowed, Widened},
		{"x-kubernetes-validations: [{rule: a}]", "x-kubernetes-validations: [{rule: a, message: b}]", "", ""},
		{"", "x-kubernetes-list-type: atomic", "", ""},
		{"", "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]", Narrowed, Unknown},
		{"", "oneOf: [{required: [a]}]", Unknown, Unknown},
		{"multipleOf: 2", "multipleOf: 3", Unknown, Unknown},
	} {
		if forward, back := rulesOf(t, c.old, c.next), rulesOf(t, c.next, c.old); forward != string(c.forward) || back != string(c.back) {
			t.Errorf("{%s} to {%s} is %q and back %q, want %q and %q", c.old, c.next, forward, back, c.forward, c.back)
		}
	}
}

// Each of these keywords means something, so no difference may pass unremarked, however deep it lies.
func TestNoChangePassesUnseen(t *testing.T) {
	keywords := rapid.SliceOfDistinct(rapid.SampledFrom([]string{
		"nullable: true", "enum: [a]", "pattern: a", "default: 1", "maximum: 3", "minItems: 1", "required: [a]", "not: {}", "uniqueItems: true", "x-new: 1",
	}), rapid.ID)
	seeded.Check(t, func(t *rapid.T) {
		was, is := keywords.Draw(t, "old"), keywords.Draw(t, "new")
		old, next := strings.Join(was, ", "), strings.Join(is, ", ")
		for _, around := range rapid.SliceOfN(rapid.SampledFrom([]string{"items: {%s}", "properties: {a: {%s}}", "additionalProperties: {%s}"}), 0, 4).Draw(t, "depth") {
			old, next = fmt.Sprintf(around, old), fmt.Sprintf(around, next)
		}
		if got, want := strings.Fields(rulesOf(t, old, next)), len(missing(was, is))+len(missing(is, was)); len(got) != want {
			t.Fatalf("%v, want %d changes", got, want)
		}
	})
}

func TestSchemasWithoutEndAreRefused(t *testing.T) {
	swelling := "x0: &x0 {}\n"
	for i := 1; i < 40; i++ {
		swelling += fmt.Sprintf("x%d: &x%d [*x%d, *x%[3]d]\n", i, i, i-1)
	}
	for _, text := range []string{"&a {items: *a}", "default: &a [*a]", swelling} {
		if _, err := ParseSchema([]byte(text)); err == nil || !strings.Contains(err.Error(), "too deep or too large") {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func TestPublishedOperators(t *testing.T) {
	const conditions = "in v1, status.conditions[]."
	for release, want := range map[string][]string{
		"cockroachdb 2.1.1 3.0.7":     nil,
		"cockroachdb 3.0.7 5.0.3":     {"error crd-removed the CRD is removed; cockroachdbs.charts.operatorhub.io has the kind"},
		"cockroachdb 5.0.3 6.0.0":     nil,
		"hawtio-operator 0.2.0 0.3.0": {"error crd-schema-added v1alpha1 gains a schema", "warning crd-unknown unknown change, which no rule covers: in v1alpha1, the subresource scale"},
		"hawtio-operator 0.3.0 0.4.0": {"error crd-field-removed in v1alpha1, spec.rbac.enabled is removed", "warning crd-pruning"},
		"hawtio-operator 0.4.0 0.5.0": nil,
		"hawtio-operator 0.5.0 1.0.0": {"warning crd-conversion from v1alpha1 to the new storage version v1, spec.version is removed"},
		"hawtio-operator 1.0.0 1.1.0": nil,
		"hawtio-operator 1.1.0 0.5.0": {"error crd-version the stored version v1 is removed", "error crd-field-removed", "error crd-field-removed", "error crd-field-removed", "error crd-field-removed"},
		"snapscheduler 1.1.1 2.0.0":   {"warning crd-pruning"},
		"snapscheduler 2.0.0 3.3.0":   {"error crd-field-narrowed in v1, spec.schedule changes its pattern"},
		"snapscheduler 3.3.0 3.4.0":   nil,
		"snapscheduler 3.4.0 3.5.0": {
			"error crd-field-removed " + conditions + "lastHeartbeatTime is removed",
			"error crd-field-narrowed " + conditions + "message gains a maxLength of 32768",
			"error crd-field-narrowed " + conditions + "reason gains a maxLength of 1024",
			"error crd-field-narrowed " + conditions + "reason gains a minLength of 1",
			"error crd-field-narrowed " + conditions + "reason gains the pattern",
			"error crd-field-narrowed " + conditions + "status gains an enum",
			"error crd-field-narrowed " + conditions + "type gains a maxLength of 316",
			"error crd-field-narrowed " + conditions + "type gains the pattern",
			"error crd-field-required " + conditions + "lastTransitionTime becomes required",
			"error crd-field-required " + conditions + "message becomes required",
			"error crd-field-required " + conditions + "reason becomes required",
		},
	} {
		names := strings.Fields(release)
		dir := corpus.Dir(t, "okd4", "operators", names[0])
		_, findings := CheckCRDs(filepath.Join(dir, names[1]), filepath.Join(dir, names[2]), nil)
		var got []string
		for _, f := range findings.Sorted() {
			_, message, _ := strings.Cut(f.Message, ": ")
			if line := fmt.Sprint(f.Severity, " ", f.Check, " ", message); f.Severity != diag.Info {
				got = append(got, line)
			}
			if f.File == "" || f.Line == 0 || f.Fix == "" {
				t.Errorf("%s: no place or no fix: %+v", release, f)
			}
		}
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%s (-want +got):\n%s", release, cmp.Diff(want, got))
		}
	}
}

func TestOpenShiftsOwnCRDsEqualThemselves(t *testing.T) {
	dir := corpus.Dir(t, "okd4", "crds")
	if count, findings := CheckCRDs(dir, dir, nil); count != 2 || findings != nil {
		t.Errorf("%d CRDs, %v", count, findings)
	}
}

const sampleCRD = `apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: as.x.test}
spec:
  group: x.test
  names: {kind: A, plural: as}
  version: v1
  subresources: {status: {}}
  validation: {openAPIV3Schema: {properties: {spec: {required: [a], properties: {a: {enum: [1], maximum: 3, items: {}}}}}}}
`

func FuzzCheckCRDs(f *testing.F) {
	f.Add(sampleCRD)
	f.Add(strings.Replace(sampleCRD, "version: v1\n", "versions: [{name: v1, served: true}, {name: v2, storage: true}]\n", 1))
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		sample, own := filepath.Join(dir, "sample"), filepath.Join(dir, "own")
		for path, content := range map[string]string{sample: sampleCRD, own: text} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, _ = CheckCRDs(sample, own, nil)
		_, _ = CheckCRDs(own, sample, nil)
		_, findings := CheckCRDs(own, own, nil)
		for _, finding := range findings {
			if strings.HasPrefix(finding.Check, "crd-") && finding.Check != checkInput {
				t.Errorf("it differs from itself: %s", finding)
			}
		}
	})
}
