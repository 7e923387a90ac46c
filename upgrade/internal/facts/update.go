package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file tells whether a cluster at 3.10 is to get another build, and which.

// Update is a move from one build of 3.10 to another, begun or not.
type Update struct {
	From, To string
	journal.Images
	// Back is true while it is rolled back.
	Back bool
}

// Goal is the build that the cluster is on its way to.
func (u *Update) Goal() string {
	if u.Back {
		return u.From
	}
	return u.To
}

// Updating reports whether the cluster is to get a newer build of 3.10.
func (c *Cluster) Updating() bool { return c.Update != nil && !c.Update.Back }

// Advancing reports whether the cluster is to get newer software, by the upgrade or by an update.
func (c *Cluster) Advancing() bool { return c.Updating() || c.Upgrading() }

// OpenUpdate is the update that the journal has open, or nil.
func OpenUpdate(j *journal.Journal) *Update {
	opening := j.Opening()
	if j.Kind() != journal.ZStream || opening.Images == nil {
		return nil
	}
	return &Update{From: opening.From, To: opening.To, Images: *opening.Images, Back: j.Rollback() != nil}
}

// findUpdate lets whatever operation is open come first.
func (c *Cluster) findUpdate() *Update {
	readable := *c
	if readable.Hosts = c.Where((*Host).Readable); c.JournalErr != nil || c.AtLast() || readable.Upgrading() {
		return nil
	}
	if c.Journal.Operation() != "" {
		return OpenUpdate(c.Journal)
	}
	return readable.WantedUpdate()
}

// WantedUpdate is what --to or the inventory's pins ask for, or nil if the cluster has all that they name.
// What the repositories offer plays no part.
func (c *Cluster) WantedUpdate() *Update {
	wanted, oldest := c.Settings.Builds, c.OldestBuild()
	if !strings.HasPrefix(oldest, settings.To+".") {
		return nil
	}
	build, pinnedTag := cmp.Or(wanted.Asked, wanted.Package.Value), wanted.Tag.Value
	if wanted.Asked != "" {
		pinnedTag = c.tagOf(build)
	}
	pinned := c.aimedAt(&Update{Images: journal.Images{Tag: cmp.Or(pinnedTag, "v"+settings.To)}})
	newPackages := build != "" && settings.CompareBuilds(build, oldest) > 0
	unrestarted := wanted.Asked != "" && settings.CompareBuilds(build, oldest) == 0 && slices.ContainsFunc(c.Nodes(), (*Host).KubeletStale)
	if !newPackages && !unrestarted && !pinned.wantsNewerImage() {
		return nil
	}

	u := &Update{From: settings.VersionOf(oldest), To: build, Images: journal.Images{Tag: pinnedTag, Before: map[string]string{}}}
	if wanted.Asked == "" && !newPackages {
		// The packages follow the images.
		u.To = u.From
		for _, image := range []string{pinned.Images().Node, pinned.Images().ControlPlane} {
			if version := ImageVersion(image); settings.CompareBuilds(version, u.To) > 0 {
				u.To = version
			}
		}
	}
	if u.Tag == "" {
		if u.Tag = c.Images().Tag; newPackages || u.To != u.From {
			u.Tag = c.tagOf(u.To)
		}
	}
	if u.To != settings.VersionOf(u.To) {
		u.From = oldest
	}
	for _, use := range c.aimedAt(u).ImageUses() {
		if use.Now != use.Wanted {
			u.Before[use.Key] = use.Now
		}
	}
	for _, set := range c.NodeSets() {
		if set.Metadata.Namespace != SDNNamespace && set.Spec.UpdateStrategy.Type != "OnDelete" {
			u.Rolling = append(u.Rolling, set.Metadata.Name)
		}
	}
	return u
}

func (c *Cluster) aimedAt(u *Update) *Cluster {
	aimed := *c
	aimed.Update = u
	return &aimed
}

// tagOf keeps the inventory's tag, or the cluster's, if that is one of the build's.
func (c *Cluster) tagOf(build string) string {
	for _, tag := range []string{c.Settings.Builds.Tag.Value, c.liveTag()} {
		if settings.TagVersion(tag) == settings.VersionOf(build) {
			return tag
		}
	}
	return "v" + settings.VersionOf(build)
}

func (c *Cluster) liveTag() string {
	_, tag := settings.SplitImage(c.FirstMaster().ControlPlane.Images[APIManifest])
	return tag
}

// imageTag is empty where the inventory's counts. Once an update has gone past that, the cluster's own does.
func (c *Cluster) imageTag() string {
	if c.Update != nil {
		return c.Update.Tag
	}
	if live := c.liveTag(); settings.TagVersion(live) != "" && settings.CompareTags(live, c.Settings.Builds.Tag.Value) > 0 && !c.Upgrading() {
		return live
	}
	return ""
}

// wantsNewerImage takes an image whose tag moves for one of the build that the API answers as.
func (c *Cluster) wantsNewerImage() bool {
	return slices.ContainsFunc(c.ImageUses(), func(use ImageUse) bool {
		_, now := settings.SplitImage(use.Now)
		_, wanted := settings.SplitImage(use.Wanted)
		if settings.TagVersion(now) == "" {
			now = cmp.Or(c.FirstMaster().APIVersion(), settings.VersionOf(c.OldestBuild()))
		}
		return use.Now != use.Wanted && settings.TagVersion(wanted) != "" && settings.CompareTags(wanted, now) > 0
	})
}

// ImageVersion is the version that an image's tag stands for, or empty.
func ImageVersion(image string) string {
	_, tag := settings.SplitImage(image)
	return settings.TagVersion(tag)
}

// APIVersion is the version that a master's API answers as, such as 3.10.45, or empty.
func (h *Host) APIVersion() string { return PlainVersion(h.ControlPlane.Version) }

// PlainVersion is 3.10.0 for "v3.10.0+0c4577e-1".
func PlainVersion(reported string) string {
	version, _, _ := strings.Cut(strings.TrimPrefix(reported, "v"), "+")
	return settings.VersionOf(version)
}

// Build is that of the node's package.
func (h *Host) Build() string { return h.Package("-node").Build() }

// OldestBuild is the oldest that a node has, or empty.
func (c *Cluster) OldestBuild() (oldest string) {
	for _, h := range c.Nodes() {
		if oldest == "" || settings.CompareBuilds(h.Build(), oldest) < 0 {
			oldest = h.Build()
		}
	}
	return oldest
}
