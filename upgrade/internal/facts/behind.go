package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file tells how far an update, or its rollback, has come.

// MasterManifests are the static pods that run OpenShift's own code. etcd's image has no builds.
var MasterManifests = []string{APIManifest, ControllersManifest}

// ImageUse is one place that names an image.
type ImageUse struct {
	// Key is the place's name in the journal.
	Key, Now, Wanted string
	// Component is set for the images that every cluster runs.
	Component string
}

// aim is the image that a place should have, given the one that it would get on the way forward.
func (c *Cluster) aim(key, now, forward string) string {
	if c.Update != nil && c.Update.Back {
		return cmp.Or(c.Update.Before[key], now)
	}
	return forward
}

// moves reports whether an update has taken on a workload, which then is not the operator's own.
func (c *Cluster) moves(ref kube.Ref, now string) bool {
	return c.Update != nil && c.Update.Before[ref.String()] != "" && (c.Update.Back || c.Update.Before[ref.String()] == now)
}

func (c *Cluster) use(key, component, now, forward string) ImageUse {
	return ImageUse{Key: key, Component: component, Now: now, Wanted: c.aim(key, now, forward)}
}

// ManifestImage is that of one of a master's static pods.
func (c *Cluster) ManifestImage(h *Host, manifest string) ImageUse {
	return c.use(h.Name+":"+manifest, "control-plane", h.ControlPlane.Images[manifest], c.Images().ControlPlane)
}

// FormatImage is the pattern by which a master names the images of builds and deployments.
func (c *Cluster) FormatImage(h *Host) ImageUse {
	now := h.ControlPlane.ImageFormat()
	if !c.Settings.NamesImageFormat() {
		return c.use(h.Name+":"+MasterConfig, "", now, now)
	}
	return c.use(h.Name+":"+MasterConfig, "", now, c.Images().Format)
}

// SetImage is that of the sync DaemonSet or a network's.
func (c *Cluster) SetImage(set kube.DaemonSet) ImageUse {
	return c.use(kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name).String(), "node", set.Spec.Template.Spec.Image(), c.Images().Node)
}

// NodeSets lists those DaemonSets, where they exist.
func (c *Cluster) NodeSets() (sets []kube.DaemonSet) {
	if c.API == nil {
		return nil
	}
	for _, ref := range c.FirstMaster().DaemonSets() {
		if set, exists := c.API.DaemonSets[ref.Name]; exists {
			sets = append(sets, set)
		}
	}
	return sets
}

// ImageUses lists every place whose image an update sets.
func (c *Cluster) ImageUses() (uses []ImageUse) {
	for _, h := range c.Masters() {
		uses = append(uses, c.ManifestImage(h, APIManifest), c.ManifestImage(h, ControllersManifest), c.FormatImage(h))
	}
	for _, set := range c.NodeSets() {
		uses = append(uses, c.SetImage(set))
	}
	for _, addOn := range c.AddOns() {
		if addOn.Updated() {
			uses = append(uses, ImageUse{Key: addOn.Ref.String(), Now: addOn.Image(), Wanted: addOn.Target})
		}
	}
	for _, part := range c.CatalogParts() {
		if part.Left == "" {
			uses = append(uses, ImageUse{Key: part.Ref.String(), Now: part.Image(), Wanted: part.Target})
		}
	}
	return uses
}

// OldNodePods lists a node's sync and network pods that do not have the image which the update, or else their DaemonSet, names.
func (c *Cluster) OldNodePods(h *Host) (old []*kube.Pod) {
	for _, set := range c.NodeSets() {
		wanted := set.Spec.Template.Spec.Image()
		if c.Update != nil {
			wanted = c.SetImage(set).Wanted
		}
		for _, pod := range c.API.Placement.PodsOn(h.Kubelet.NodeName) {
			if pod.BelongsTo(kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name)) && pod.Spec.Image() != wanted {
				old = append(old, pod)
			}
		}
	}
	return old
}

// KubeletStale reports whether the kubelet runs a program that a package has since replaced.
func (h *Host) KubeletStale() bool { return strings.HasSuffix(h.Program, " (deleted)") }

// PackageVersion follows a package's name to pick the build that is wanted.
func (c *Cluster) PackageVersion() string {
	if c.Update != nil {
		return settings.PackagePattern(c.Update.To)
	}
	return c.Settings.PackageVersion
}

// Package is the name and wanted version of one of the product's packages, such as "-node".
func (c *Cluster) Package(suffix string) string {
	return c.Settings.Prefix + suffix + c.PackageVersion()
}

// HasWantedPackages reports whether a node's packages are where the upgrade, an update or its rollback takes them.
func (c *Cluster) HasWantedPackages(h *Host) bool {
	if c.Update == nil {
		return h.HasTargetPackages()
	}
	before := c.Inspections[h.Name].Before
	return !slices.ContainsFunc(NodePackages, func(suffix string) bool {
		if c.Update.Back {
			return before != nil && h.Package(suffix) != before[h.prefix+suffix]
		}
		return !AtBuild(h.Package(suffix), c.Update.To)
	})
}

// AtBuild reports whether a package is of a build.
func AtBuild(p host.Package, build string) bool {
	return p.Installed() && settings.CompareBuilds(p.Build(), build) == 0
}

// NodeDone reports whether a node has had its turn in the upgrade, or in the update if there is one.
func (c *Cluster) NodeDone(h *Host) bool {
	if c.Update == nil {
		return h.NodeConverted()
	}
	return c.HasWantedPackages(h) && !h.KubeletStale() && len(c.OldNodePods(h)) == 0
}

// MasterDone is NodeDone for a master's API and controllers.
func (c *Cluster) MasterDone(h *Host) bool {
	if c.Update == nil {
		return h.MasterConverted()
	}
	uses := []ImageUse{c.ManifestImage(h, APIManifest), c.ManifestImage(h, ControllersManifest), c.FormatImage(h)}
	return !slices.ContainsFunc(uses, func(use ImageUse) bool { return use.Now != use.Wanted })
}

// Done is NodeDone for every role of a host.
func (c *Cluster) Done(h *Host) bool {
	if c.Update == nil {
		return h.Converted()
	}
	return (!h.Node || c.NodeDone(h)) && (!h.Master || c.MasterDone(h))
}

// Left lists the hosts that are not Done.
func (c *Cluster) Left() []*Host { return c.Where(func(h *Host) bool { return !c.Done(h) }) }
