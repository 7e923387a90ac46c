package observe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// additions has, for each release, what it stores and the one before cannot keep.
var additions = map[*release.Release][]addedTo{release.V311: addedIn311}

// addedTo is what a release adds to one kind.
type addedTo struct {
	resource kube.Resource
	fields   []addition
}

// addition is one field, or one value of a field.
type addition struct {
	// path has dots between names, and leads through every item of a list. It is empty for the whole kind.
	path string
	// matters judges each value at the path. Without it, any value that is not empty matters.
	matters func(value any) bool
	// mark is text without which an object cannot have such a value, where the path's names are too common to tell.
	mark string
	// stock reports whether the system or okdup gave the object this value.
	stock func(object kube.Meta, value any) bool
	// gate is the feature gate with which the older release has the field too.
	gate string
	// invalid is true if the older release refuses every update of the object, which also fails its storage migration.
	invalid bool
	effect  string
}

// sighting is an addition in one object.
type sighting struct {
	facts.NewerField
	// name is the end of the field's path, which a pod shares with its template.
	name string
	// controller is the object that made this one, if any.
	controller kube.WorkloadName
}

// NewerFields lists what people have stored that release to would drop, or could not serve. Of the objects that
// a controller makes, it lists only those whose controller is not listed for the same field.
func (o *Observer) NewerFields(ctx context.Context, c *facts.Cluster, to *release.Release) ([]facts.NewerField, error) {
	return newerFields(ctx, o.API, c, to)
}

func newerFields(ctx context.Context, api kube.Getter, c *facts.Cluster, to *release.Release) ([]facts.NewerField, error) {
	var seen []sighting
	for _, kind := range additions[to.Next()] {
		kind.fields = slices.DeleteFunc(slices.Clone(kind.fields), func(a addition) bool { return gateIsOn(c, a.gate) })
		found, err := kube.Sift(ctx, api, kind.resource.In(""), nil, func(page []json.RawMessage) (found []sighting) {
			for _, object := range page {
				found = append(found, kind.sightings(object)...)
			}
			return found
		})
		if err != nil && !kube.HasStatus(err, http.StatusNotFound) {
			return nil, fmt.Errorf("looking for what %s cannot keep: %w", to, err)
		}
		seen = append(seen, found...)
	}
	return topmost(seen), nil
}

// gateIsOn reports whether every master's API is given a feature gate.
func gateIsOn(c *facts.Cluster, gate string) bool {
	lacks := func(master *facts.Host) bool {
		gates := master.ControlPlane.Config.Strings(yamledit.At("kubernetesMasterConfig.apiServerArguments.feature-gates"))
		on := false
		for pair := range strings.SplitSeq(strings.Join(gates, ","), ",") {
			if name, value, _ := strings.Cut(pair, "="); strings.TrimSpace(name) == gate {
				on, _ = strconv.ParseBool(strings.TrimSpace(value)) // the API does not start on anything else
			}
		}
		return !on
	}
	return gate != "" && !slices.ContainsFunc(c.Masters(), lacks)
}

// sightings decodes only an object whose text has the names of an addition, which few have.
func (kind addedTo) sightings(text json.RawMessage) (found []sighting) {
	var object *storedObject
	for _, a := range kind.fields {
		if !a.mentionedIn(text) {
			continue
		}
		if object == nil {
			object = parseStored(text)
		}
		if object.over() && !a.invalid || !a.setIn(object) {
			continue
		}
		meta := object.Metadata
		found = append(found, sighting{
			NewerField: facts.NewerField{Object: kind.resource.Ref(meta.Namespace, meta.Name), Field: a.path, Effect: a.effect},
			name:       a.path[strings.LastIndex(a.path, ".")+1:],
			controller: object.controller(),
		})
	}
	return found
}

func (a addition) mentionedIn(text []byte) bool {
	for _, name := range slices.Backward(append(strings.Split(a.path, "."), a.mark)) {
		if !bytes.Contains(text, []byte(name)) {
			return false
		}
	}
	return true
}

func (a addition) setIn(object *storedObject) bool {
	return slices.ContainsFunc(valuesAt(object.whole, a.path), func(value any) bool {
		if a.stock != nil && a.stock(object.Metadata, value) {
			return false
		}
		if a.matters != nil {
			return a.matters(value)
		}
		return !isEmpty(value)
	})
}

// topmost leaves out each object whose controller has the same field, and sorts the rest.
func topmost(seen []sighting) (fields []facts.NewerField) {
	type key struct {
		object kube.WorkloadName
		name   string
	}
	has := map[key]bool{}
	for _, s := range seen {
		has[key{s.Object.Workload(), s.name}] = true
	}
	for _, s := range seen {
		if !has[key{s.controller, s.name}] {
			fields = append(fields, s.NewerField)
		}
	}
	slices.SortFunc(fields, func(a, b facts.NewerField) int {
		return cmp.Or(cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.String(), b.String()))
	})
	return fields
}

// storedObject is an object of any kind.
type storedObject struct {
	Metadata kube.Meta
	whole    any
}

// parseStored cannot fail on what the API has served, and finds no field in anything else.
func parseStored(text []byte) *storedObject {
	object := &storedObject{}
	if json.Unmarshal(text, object) == nil {
		_ = json.Unmarshal(text, &object.whole)
	}
	return object
}

func (o *storedObject) controller() kube.WorkloadName {
	for _, owner := range o.Metadata.OwnerReferences {
		if owner.Controller {
			return kube.WorkloadName{Kind: owner.Kind, Namespace: o.Metadata.Namespace, Name: owner.Name}
		}
	}
	return kube.WorkloadName{}
}

// over reports whether the object is only a record: a pod, job or build that has ended, or an earlier revision of a workload.
func (o *storedObject) over() bool {
	for _, phase := range valuesAt(o.whole, "status.phase") {
		if slices.Contains([]string{"Succeeded", "Failed", "Complete", "Error", "Cancelled"}, fmt.Sprint(phase)) {
			// A volume has such a phase too, and is still there.
			return o.Metadata.Namespace != ""
		}
	}
	if len(valuesAt(o.whole, "status.completionTime")) > 0 {
		return true
	}
	revision := slices.Contains([]string{kube.Deployments.Kind, kube.DeploymentConfigs.Kind}, o.controller().Kind)
	return revision && slices.ContainsFunc(valuesAt(o.whole, "spec.replicas"), func(replicas any) bool { return replicas == 0.0 })
}

// valuesAt finds every value at a path.
func valuesAt(value any, path string) (values []any) {
	if value == nil {
		return nil
	}
	if path == "" {
		return []any{value}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			values = append(values, valuesAt(item, path)...)
		}
	case map[string]any:
		name, rest, _ := strings.Cut(path, ".")
		return valuesAt(value[name], rest)
	}
	return values
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == "" || value == false
}
