package apis

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/manifest"
	"github.com/okdup/okdup/internal/kube"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// unlisted are kinds that the cluster makes for itself, often by the thousand. A token's name is a secret.
var unlisted = strings.Fields(`AppliedClusterResourceQuota Build CertificateSigningRequest ControllerRevision Event Image
	ImageStreamTag OAuthAccessToken OAuthAuthorizeToken OAuthClientAuthorization ProjectRequest`)

// liveObject is the little that is kept of an object in the cluster.
type liveObject struct {
	Metadata struct {
		Namespace, Name string
		Annotations     map[string]string
		OwnerReferences []struct{}
	}
	// Subjects are a binding's, and Objects a Template's.
	Subjects []subject
	Objects  json.RawMessage
}

type subject struct{ Namespace string }

// Cluster judges only by what records how an object was written. The server converts each object to the
// version that is asked for, so the version that a list comes in proves nothing. It fails only when it is interrupted.
func (c *Checker) Cluster(ctx context.Context, api kube.Getter) error {
	c.report.Cluster = &Coverage{}
	inHelm := c.helmReleases(ctx, api)
	unrecorded := map[string]int{}
	for _, served := range c.discover(ctx, api) {
		objects, err := kube.List[liveObject](ctx, api, served.In(""), nil)
		if err != nil {
			c.unread("the "+served.Kind+" objects", err)
		}
		for _, live := range objects {
			o := manifest.Object{APIVersion: served.apiVersion, Kind: served.Kind, Namespace: live.Metadata.Namespace, Name: live.Metadata.Name}
			if o.IsTemplate() {
				c.storedTemplate(o, live)
			}
			if !inHelm[o.String()] && !c.liveObject(o, live) && o.Namespace != "" && !live.ofPlatform() && !live.generated() {
				unrecorded[o.Kind]++
				c.report.Cluster.Unrecorded++
			}
		}
	}
	if len(unrecorded) > 0 {
		var counts []string
		for _, kind := range slices.Sorted(maps.Keys(unrecorded)) {
			counts = append(counts, fmt.Sprintf("%s (%d)", kind, unrecorded[kind]))
		}
		c.add("api-unrecorded", diag.Info, "the cluster does not record which API these were written with: "+strings.Join(counts, ", "),
			"check the files that they came from, or an export that you mean to apply: okdup check apis --to "+c.target.String()+" PATH")
	}
	return ctx.Err()
}

func (c *Checker) unread(what string, err error) {
	c.add("api-unread", diag.Error, what+" could not be read, and so not checked: "+err.Error(), "see whether the cluster is healthy with: okdup status")
}

// liveObject says whether the object could be judged.
func (c *Checker) liveObject(o manifest.Object, live liveObject) bool {
	for _, applied := range manifest.Parse("", []byte(live.Metadata.Annotations[lastApplied])).Objects {
		// Controllers and copies hand annotations on, so this one may be about another object.
		if applied.Parent == nil && applied.Kind == o.Kind && applied.Name == o.Name {
			applied.Namespace = o.Namespace
			c.report.Cluster.Applied++
			c.object(applied, Use{Source: FromLastApplied, Platform: live.ofPlatform()})
			return true
		}
	}
	if r, found := Find(API{o.APIVersion, o.Kind}, c.target); found && r.Replacement == "" {
		c.object(o, Use{Source: FromCluster, Platform: live.ofPlatform()})
		return true
	}
	return o.IsTemplate()
}

// storedTemplate can trust the objects: the server keeps them as they were written.
func (c *Checker) storedTemplate(template manifest.Object, live liveObject) {
	c.report.Cluster.Templates++
	for _, o := range manifest.Parse("", live.Objects).Objects {
		c.object(o, Use{Source: FromTemplate, Within: template.String(), Platform: live.ofPlatform()})
	}
}

// generated is true for what a controller made, and for the bindings that each new project gets.
func (o liveObject) generated() bool {
	return len(o.Metadata.OwnerReferences) > 0 || strings.HasPrefix(o.Metadata.Name, "system:") || o.Metadata.Name == "admin" && len(o.Subjects) > 0
}

type servedKind struct {
	kube.Resource
	apiVersion string
}

// discover finds one place to list each kind that some release removes. It asks no other group, such as
// an aggregated one whose server may be down.
func (c *Checker) discover(ctx context.Context, api kube.Getter) []servedKind {
	wanted := map[string][]string{}
	for _, r := range removals {
		for _, group := range []string{groupOf(r.APIVersion), groupOf(r.Replacement)} {
			// OpenShift's roles and bindings are only a view of RBAC's.
			if !slices.Contains(unlisted, r.Kind) && (group != "authorization.openshift.io" || !slices.Contains(strings.Fields(rbacKinds), r.Kind)) {
				wanted[group] = append(wanted[group], r.Kind)
			}
		}
	}
	var root struct {
		Groups []struct {
			Name     string
			Versions []struct{ GroupVersion string }
		}
	}
	if err := api.Get(ctx, "/apis", &root); err != nil {
		c.unread("the API's groups", err)
	}
	byKind := map[string]servedKind{}
	for _, group := range root.Groups {
		if len(wanted[group.Name]) == 0 {
			continue
		}
		for _, version := range group.Versions {
			var list struct {
				Resources []struct {
					Name, Kind string
					Verbs      []string
				}
			}
			if err := api.Get(ctx, "/apis/"+version.GroupVersion, &list); err != nil {
				c.unread("the kinds of "+version.GroupVersion, err)
			}
			for _, r := range list.Resources {
				if _, known := byKind[r.Kind]; !known && slices.Contains(wanted[group.Name], r.Kind) && slices.Contains(r.Verbs, "list") {
					byKind[r.Kind] = servedKind{kube.ResourceOf(version.GroupVersion, r.Kind, r.Name), version.GroupVersion}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKind), func(a, b servedKind) int { return strings.Compare(a.Kind, b.Kind) })
}
