package apis

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/manifest"
	"github.com/okdup/okdup/internal/feature/okd4/release"
)

// Need is a place where an object depends on an API that some release removes.
type Need struct {
	Removal
	Line int
	// Field names the part of the object that refers to the API. It is empty for the object's own apiVersion.
	Field string
	// Doubtful is set where the object can be created all the same, and may never use the API.
	Doubtful bool
}

// Needs lists what an object depends on, whichever release removes it.
func Needs(o manifest.Object, target release.Release) (needs []Need) {
	add := func(api API, line int, field string, doubtful bool) {
		if r, found := Find(api, target); found {
			needs = append(needs, Need{r, line, field, doubtful})
		}
	}
	if !o.IsList() {
		add(API{o.APIVersion, o.Kind}, o.Line, "", false)
	} else if r, found := Find(API{o.APIVersion, strings.TrimSuffix(o.Kind, "List")}, target); found && !itemsShareVersion(o) {
		needs = append(needs, Need{Removal: r, Line: o.Line})
	}
	switch spec := o.Body.Get("spec"); o.Kind {
	case "HorizontalPodAutoscaler":
		// The autoscaler looks its target up by group and kind, so an old version of the right group does no harm.
		ref := spec.Get("scaleTargetRef")
		api := API{ref.Get("apiVersion").Text(), ref.Get("kind").Text()}
		if r, found := Find(api, target); found && r.Replacement != "" && groupOf(r.Replacement) != groupOf(api.APIVersion) {
			r.Changes = "" // those are the target's own
			needs = append(needs, Need{r, ref.Get("apiVersion").Line(), "spec.scaleTargetRef", true})
		}
	case "ClusterServiceVersion":
		operatorNeeds(spec, add)
	}
	return needs
}

// itemsShareVersion is true if a finding about the list would only repeat those about its items.
func itemsShareVersion(list manifest.Object) bool {
	for item := range list.Items() {
		if version := item.Get("apiVersion").Text(); version == "" || version == list.APIVersion {
			return true
		}
	}
	return false
}

func operatorNeeds(spec manifest.Value, add func(api API, line int, field string, doubtful bool)) {
	for _, api := range spec.Get("nativeAPIs").Items() {
		version := strings.TrimPrefix(api.Get("group").Text()+"/"+api.Get("version").Text(), "/")
		add(API{version, api.Get("kind").Text()}, api.Line(), "spec.nativeAPIs", false)
	}
	for _, relation := range []string{"owned", "required"} {
		for _, crd := range spec.Get("customresourcedefinitions", relation).Items() {
			for _, resource := range crd.Get("resources").Items() {
				add(describedAPI(resource), resource.Line(), "the resources of "+crd.Get("name").Text(), true)
			}
		}
	}
	for _, scope := range []string{"clusterPermissions", "permissions"} {
		for _, permission := range spec.Get("install", "spec", scope).Items() {
			// A rule has no version, so only a resource that is gone altogether tells anything.
			for _, rule := range permission.Get("rules").Items() {
				if holds(rule.Get("apiGroups"), "policy") && holds(rule.Get("resources"), "podsecuritypolicies") {
					add(API{"policy/v1beta1", "PodSecurityPolicy"}, rule.Line(), "its "+scope, true)
				}
			}
		}
	}
}

// describedAPI reads an entry whose version often lacks the group. A bare v1 then says nothing about a legacy kind.
func describedAPI(resource manifest.Value) (api API) {
	version, kind := resource.Get("version").Text(), resource.Get("kind").Text()
	if strings.Contains(version, "/") {
		return API{version, kind}
	}
	for _, r := range kubernetesRows {
		if strings.HasSuffix(r.apiVersion, "/"+version) && slices.Contains(strings.Fields(r.kinds), kind) {
			api = API{r.apiVersion, kind} // the last to be removed
		}
	}
	return api
}

func holds(list manifest.Value, text string) bool {
	return slices.ContainsFunc(list.Items(), func(item manifest.Value) bool { return item.Text() == text })
}
