package operation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

const updateTarget = "update-target"

// move is the builds and images that an update goes between.
type move struct {
	From, To string
	journal.Images
}

// openMove is that of the update which the journal is of.
func openMove(log journal.State) move {
	opening := log.Opening()
	return move{From: opening.From, To: opening.To, Images: *cmp.Or(opening.Images, &journal.Images{})}
}

// wantedMove is what --to or the inventory's pins ask for, or nil if the cluster has all that they name.
// What the repositories offer plays no part.
func wantedMove(c *facts.Cluster) *move {
	own, wanted, oldest := c.Settings.Release, c.Settings.Builds, c.OldestBuild()
	if release.Of(oldest) != own {
		return nil
	}
	build, pinnedTag := cmp.Or(wanted.Asked, wanted.Package.Value), wanted.Tag.Value
	if wanted.Asked != "" {
		pinnedTag = tagOf(c, build)
	}
	pinned := move{Images: journal.Images{Tag: cmp.Or(pinnedTag, own.FloatingTag())}}.target(c).On(c)
	newPackages := build != "" && release.CompareBuilds(build, oldest) > 0
	present := wanted.Asked != "" && release.CompareBuilds(build, oldest) == 0
	unrestarted := present && slices.ContainsFunc(c.Nodes(), (*facts.Host).KubeletStale)
	stale := present && staleImages(c)
	if !newPackages && !unrestarted && !stale && !wantsNewerImage(pinned) {
		return nil
	}

	m := move{From: release.VersionOf(oldest), To: build}
	if wanted.Asked == "" && !newPackages {
		m.To = newestOf(m.From, own.ImageVersion(pinned.Images().Node), own.ImageVersion(pinned.Images().ControlPlane))
	}
	switch {
	case pinnedTag != "":
		m.Tag = pinnedTag
	case newPackages || m.To != m.From:
		m.Tag = tagOf(c, m.To)
	default:
		m.Tag = target.Present(c).On(c).Images().Tag
	}
	if stale {
		m.To = oldest
	}
	if m.To != release.VersionOf(m.To) {
		m.From = oldest
	}
	m.Renews = stale || newPackages && release.VersionOf(m.To) == release.VersionOf(oldest)
	if m.Renews {
		m.Digests = newDigests(c, m.To)
	}
	m.Before, m.Rolling = replacedImages(m.target(c).On(c)), selfRolling(c)
	m.OldDigests = oldDigests(c, m)
	return &m
}

func newestOf(versions ...string) (newest string) {
	for _, version := range versions {
		if newest == "" || release.CompareBuilds(version, newest) > 0 {
			newest = version
		}
	}
	return newest
}

func replacedImages(v *target.View) map[string]string {
	before := map[string]string{}
	for _, use := range v.ImageUses() {
		if use.Outdated() {
			before[use.Place] = use.Now
		}
	}
	return before
}

// selfRolling names the DaemonSets that replace their own pods, and may do so again after the update.
func selfRolling(c *facts.Cluster) (names []string) {
	for _, set := range c.NodeSets() {
		if set.Metadata.Namespace != facts.SDNNamespace && set.Spec.UpdateStrategy.Type != "OnDelete" {
			names = append(names, set.Metadata.Name)
		}
	}
	return names
}

// tagOf keeps the inventory's tag, or the cluster's, if that is one of the build's.
func tagOf(c *facts.Cluster, build string) string {
	for _, tag := range []string{c.Settings.Builds.Tag.Value, c.LiveTag()} {
		if c.Settings.Release.TagVersion(tag) == release.VersionOf(build) {
			return tag
		}
	}
	return "v" + release.VersionOf(build)
}

// wantsNewerImage treats a floating tag as the version that the API reports.
func wantsNewerImage(v *target.View) bool {
	return slices.ContainsFunc(v.ImageUses(), func(use target.ImageUse) bool {
		now, wanted := release.FormatTag(v.NameOf(use.Now)), release.FormatTag(use.Wanted)
		if v.Release.TagVersion(now) == "" {
			now = cmp.Or(v.FirstMaster().APIVersion(), release.VersionOf(v.OldestBuild()))
		}
		return use.Outdated() && v.Release.TagVersion(wanted) != "" && release.CompareTags(wanted, now) > 0
	})
}

// refuseBuild finds why the cluster cannot go to a build, which may be empty.
func refuseBuild(v *target.View, build string) diag.Findings {
	if build == "" {
		return nil
	}
	return slices.Concat(refuseDowngrade(v, build), refuseOtherImages(v))
}

func refuseDowngrade(v *target.View, build string) diag.Findings {
	for _, h := range v.Nodes() {
		runs := h.Build()
		if h.Master {
			runs = newestOf(runs, h.APIVersion())
		}
		if release.CompareBuilds(runs, build) > 0 {
			refused := refusal(updateTarget, fmt.Sprintf("the host runs %s, so %s would be a downgrade", runs, build),
				"name that build or a newer one; an update by okdup is taken back with 'okdup rollback'")
			refused[0].Host = h.Name
			return refused
		}
	}
	return nil
}

// refuseOtherImages keeps packages and images of one version.
func refuseOtherImages(v *target.View) diag.Findings {
	if v.Build == "" {
		return nil
	}
	from := cmp.Or(v.Journal.Opening().From, v.OldestBuild())
	for _, image := range []string{v.Images().Node, v.Images().ControlPlane} {
		version := v.Release.ImageVersion(image)
		other := version != "" && version != release.VersionOf(v.Build)
		floats := !v.Renews && release.TagOf(image) == v.Release.FloatingTag() && release.CompareBuilds(from, v.Build) != 0
		if other || floats {
			return refusal(updateTarget, fmt.Sprintf("the packages would be %s, and the inventory leads to the image %s", v.Build, image),
				"name one build in openshift_pkg_version, openshift_image_tag and any variable that gives an image's tag")
		}
	}
	return nil
}
