package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

var constraints = kube.ResourceOf("security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints")

// constraint is loose because any field may be the one that differs.
type constraint map[string]any

// CompareSCCs asks the first master's client.
func (o *Observer) CompareSCCs(ctx context.Context, c *facts.Cluster) facts.SCCs {
	reconciled := func(format string) ([]byte, error) {
		command := Command(c.FirstMaster(), facts.OC("adm", "policy", "reconcile-sccs", "--additive-only=true", "-o", format)...)
		command.ReadOnly = true
		result, err := o.Conns[c.FirstMaster().Name].Run(ctx, command)
		return result.Stdout, err
	}
	names, err := reconciled("name")
	sccs := facts.SCCs{Err: err}
	for name := range strings.FieldsSeq(string(names)) {
		sccs.Differing = append(sccs.Differing, path.Base(name))
	}
	if len(sccs.Differing) > 0 && !c.FirstMaster().HasPackagesOf(c.Settings.Release) {
		list, _ := reconciled("json") // the names stand without the details
		sccs.Changes = o.describeReconciling(ctx, list)
	}
	return sccs
}

func (o *Observer) describeReconciling(ctx context.Context, list []byte) (changes []string) {
	var wanted struct{ Items []constraint }
	var named struct{ Items []kube.Object }
	if json.Unmarshal(list, &wanted) != nil || json.Unmarshal(list, &named) != nil {
		return nil
	}
	for i, item := range named.Items {
		name, live := item.Metadata.Name, constraint{}
		if err := o.API.Get(ctx, constraints.Ref("", name).Path(), &live); kube.HasStatus(err, http.StatusNotFound) {
			changes = append(changes, name+" is made again")
		} else if err == nil {
			changes = append(changes, live.changesTo(wanted.Items[i], name)...)
		}
	}
	return changes
}

func (c constraint) changesTo(wanted constraint, name string) (changes []string) {
	fields := slices.Concat(slices.Collect(maps.Keys(c)), slices.Collect(maps.Keys(wanted)))
	for _, field := range slices.Compact(slices.Sorted(slices.Values(fields))) {
		if was, is := spell(c[field]), spell(wanted[field]); was != is && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, field) {
			changes = append(changes, fmt.Sprintf("%s: %s goes from %s to %s", name, field, was, is))
		}
	}
	return changes
}

// spell gives the same text for values that mean the same.
func spell(value any) string {
	list, isList := value.([]any)
	if value == nil || isList && len(list) == 0 {
		return "none"
	} else if isList {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = fmt.Sprint(item)
		}
		return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", ") + "]"
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}
