package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// labelSet matches selectors against labels without copying them.
type labelSet Object

func (l labelSet) Has(key string) bool   { return l[key] != nil }
func (l labelSet) Get(key string) string { return Object(l).Str(key) }

func (l labelSet) Lookup(key string) (string, bool) {
	value, found := l[key].(string)
	return value, found
}

// LabelSet returns the object's labels for a selector to match.
func (o Object) LabelSet() labels.Labels { return labelSet(o.Map("metadata", "labels")) }

var operators = map[string]selection.Operator{
	"In": selection.In, "NotIn": selection.NotIn, "Exists": selection.Exists, "DoesNotExist": selection.DoesNotExist,
	"Gt": selection.GreaterThan, "Lt": selection.LessThan,
}

// ParseSelector reads a label selector or a node selector term.
func ParseSelector(selector Object) (labels.Selector, error) {
	parsed, err := labels.ValidatedSelectorFromSet(selector.StringMap("matchLabels"))
	if err != nil {
		return nil, err
	}
	for _, expression := range selector.List("matchExpressions") {
		operator, known := operators[expression.Str("operator")]
		if !known {
			return nil, fmt.Errorf("%q is not a valid selector operator", expression.Str("operator"))
		}
		requirement, err := labels.NewRequirement(expression.Str("key"), operator, expression.Strings("values"))
		if err != nil {
			return nil, err
		}
		parsed = parsed.Add(*requirement)
	}
	return parsed, nil
}

// Scale reads a count that may be a percentage of total.
func Scale(value any, total int, roundUp bool) (int, error) {
	switch typed := value.(type) {
	case int64:
		return int(typed), nil
	case string:
		digits, isPercentage := strings.CutSuffix(typed, "%")
		if percent, err := strconv.ParseUint(digits, 10, 16); err == nil && isPercentage {
			if roundUp {
				return (int(percent)*total + 99) / 100, nil
			}
			return int(percent) * total / 100, nil
		}
	}
	return 0, fmt.Errorf("must be an integer or percentage (e.g '5%%')")
}

// selectableFields are those a field selector may name, besides name and namespace.
var selectableFields = map[*Resource][]string{
	Pods:       {"spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "status.phase", "status.podIP"},
	Nodes:      {"spec.unschedulable"},
	Namespaces: {"status.phase"},
	Secrets:    {"type"},
	Events:     {"involvedObject.kind", "involvedObject.name", "involvedObject.namespace", "involvedObject.uid", "reason", "type"},
}

type fieldSet Object

func (f fieldSet) Has(string) bool { return true }

func (f fieldSet) Get(field string) string {
	if field == "spec.unschedulable" {
		return strconv.FormatBool(Object(f).Bool("spec", "unschedulable"))
	}
	return Object(f).Str(strings.Split(field, ".")...)
}

func sortedKeys[V any, M ~map[string]V](m M) []string { return slices.Sorted(maps.Keys(m)) }
