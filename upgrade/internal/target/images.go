package target

import (
	"cmp"

	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Images names the target's images.
func (v *View) Images() settings.Images {
	return v.Settings.Images(cmp.Or(v.Format, v.LiveImageFormat()), v.Tag)
}

// LoginRegistry is the registry that a host's Login is for.
func (v *View) LoginRegistry(h *facts.Host) string {
	return cmp.Or(h.Login.Registry, dockerauth.RegistryOf(v.Images().Node))
}

// ImageUse is one place that names an image.
type ImageUse struct {
	// Place is its name in the journal.
	Place, Now, Wanted string
	// Component is set for the images that every cluster runs.
	Component string
}

// Outdated reports whether the place is to get another image.
func (u ImageUse) Outdated() bool { return u.Now != u.Wanted }

// ImageFor is the Goal's, by digest where the target has one. A digest that an update has given a place stands for its tag from then on.
func (v *View) ImageFor(place, now, stock string) string {
	wanted := v.Goal.ImageFor(place, now, stock)
	if !v.Renews && v.NameOf(now) == wanted {
		return now
	}
	return v.ByDigest(wanted)
}

// ByDigest is the image itself, unless the target has a digest for it.
func (t Target) ByDigest(image string) string { return cmp.Or(t.Digests[image], image) }

func (v *View) use(place, component, now, stock string) ImageUse {
	return ImageUse{Place: place, Component: component, Now: now, Wanted: v.ImageFor(place, now, stock)}
}

// ManifestImage is the image of one of a master's static pods.
func (v *View) ManifestImage(h *facts.Host, manifest string) ImageUse {
	return v.use(h.Name+":"+manifest, "control-plane", h.ControlPlane.Images[manifest], v.Images().ControlPlane)
}

// FormatImage is the pattern by which a master names the images of builds and deployments.
func (v *View) FormatImage(h *facts.Host) ImageUse {
	now := h.ControlPlane.ImageFormat()
	stock := now
	if v.Settings.NamesImageFormat() {
		stock = v.Images().Format
	} else if v.Leaves != nil {
		stock = v.Settings.CarriedFormat(now)
	}
	return v.use(h.Name+":"+facts.MasterConfig, "", now, stock)
}

// MasterImages lists the places on a master that name an image.
func (v *View) MasterImages(h *facts.Host) []ImageUse {
	return []ImageUse{v.ManifestImage(h, facts.APIManifest), v.ManifestImage(h, facts.ControllersManifest), v.FormatImage(h)}
}

// DaemonSetImage is the image of a sync or network DaemonSet. It sets nothing.
func (v *View) DaemonSetImage(set kube.DaemonSet) ImageUse {
	ref := set.Ref()
	return v.use(ref.String(), "node", set.Spec.Template.Spec.Image(), v.Images().Node)
}

// ImageUses lists every place whose image okdup sets.
func (v *View) ImageUses() (uses []ImageUse) {
	for _, h := range v.Masters() {
		uses = append(uses, v.MasterImages(h)...)
	}
	for _, set := range v.NodeSets() {
		uses = append(uses, v.DaemonSetImage(set))
	}
	for _, addOn := range v.AddOns() {
		if addOn.Updated() {
			uses = append(uses, ImageUse{Place: addOn.Ref.String(), Now: addOn.Image(), Wanted: addOn.Target})
		}
	}
	for _, part := range v.CatalogParts() {
		if part.Left == "" {
			uses = append(uses, ImageUse{Place: part.Ref.String(), Now: part.Image(), Wanted: part.Target})
		}
	}
	return uses
}

// ReplacesPods reports whether each node's turn gives it new sync and network pods.
func (t Target) ReplacesPods() bool { return t.Exact || t.Leaves != nil }

// PodImage is the image that the pods of one of the NodeSets should run.
func (v *View) PodImage(set kube.DaemonSet) string {
	if v.ReplacesPods() {
		return v.DaemonSetImage(set).Wanted
	}
	return set.Spec.Template.Spec.Image()
}

// OldNodePods lists a node's sync and network pods that do not have their PodImage.
func (v *View) OldNodePods(h *facts.Host) (old []*kube.Pod) {
	for _, set := range v.NodeSets() {
		ref := set.Ref()
		wanted := v.PodImage(set)
		for _, pod := range v.API.Placement.PodsOn(h.Kubelet.NodeName) {
			if pod.BelongsTo(ref) && pod.Spec.Image() != wanted {
				old = append(old, pod)
			}
		}
	}
	return old
}
