package operation

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Builds of one version share their tags. An update between them names the images by digest, and so does a rollback once a tag has moved.

// TagsToAsk lists the images whose digests Select needs among the facts.
func TagsToAsk(c *facts.Cluster, r Request) (images []string) {
	if r.Command != Apply || c.API == nil || c.Journal.Open() || conversionPending(c) || upgradePending(c) {
		return nil
	}
	m := wantedMove(c)
	if m == nil && mayLagRegistry(c) {
		m = imageRenewal(c)
	}
	if m == nil {
		return nil
	}
	byName := c.ImagesRun()
	for _, use := range m.target(c).On(c).ImageUses() {
		image := use.Wanted
		if !m.Renews {
			image = use.Now
		}
		replacesFloating := use.Outdated() && c.Settings.Release.ImageVersion(use.Now) == ""
		// Hosts that are given their images by hand could not pull a digest.
		if (m.Renews || replacesFloating) && release.ByTag(image) && !facts.AnyLoaded(byName[use.Now]) && !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	return images
}

// imageRenewal has the images of the build that --to names, whatever the cluster has under their tag.
func imageRenewal(c *facts.Cluster) *move {
	return &move{Images: journal.Images{Tag: tagOf(c, c.Settings.Builds.Asked), Renews: true}}
}

// mayLagRegistry reports whether --to names the very packages that the cluster has, and another tool installed them.
// openshift-ansible leaves cached images in use.
func mayLagRegistry(c *facts.Cluster) bool {
	asked := c.Settings.Builds.Asked
	return asked != release.VersionOf(asked) && release.CompareBuilds(asked, c.OldestBuild()) == 0 && broughtBy(c, asked).ID == ""
}

// broughtBy is the latest operation in force that led to a build. It has no ID if there is none.
func broughtBy(c *facts.Cluster, build string) journal.Span {
	leadsThere := func(s journal.Span) bool { return s.To != "" && release.CompareBuilds(s.To, build) == 0 }
	return c.Journal.History().Standing().Where(leadsThere).Last()
}

// staleImages reports whether hosts run different images under one name, or all of them another than the registry has.
func staleImages(c *facts.Cluster) bool {
	byName := c.ImagesRun()
	return slices.ContainsFunc(imageRenewal(c).target(c).On(c).ImageUses(), func(use target.ImageUse) bool {
		runs := byName[use.Now]
		return len(runs) > 1 || use.Component != "" && mayLagRegistry(c) && hasMoved(c, use.Wanted, runs)
	})
}

// hasMoved reports whether the registry's tag is known to lead to another image than most of some pods run.
func hasMoved(c *facts.Cluster, image string, runs []facts.RunImage) bool {
	digest := c.Tags.Published[image].Digest
	return digest != "" && len(runs) > 0 && digest != release.TagOf(runs[0].Pullable())
}

// newDigests keeps those of an earlier update to the same build, since the tags may have moved on to the next.
func newDigests(c *facts.Cluster, build string) map[string]string {
	digests := map[string]string{}
	for image, published := range c.Tags.Published {
		if repository, _ := release.SplitImage(image); published.Digest != "" {
			digests[image] = repository + "@" + published.Digest
		}
	}
	if earlier := broughtBy(c, build); earlier.ID != "" {
		maps.Copy(digests, openMove(c.Journal.Of(earlier.ID)).Digests)
	}
	return digests
}

// oldDigests has the images that the move replaces and that their tags may not lead back to.
func oldDigests(c *facts.Cluster, m move) map[string]string {
	byName, digests := c.ImagesRun(), map[string]string{}
	for _, image := range m.Before {
		runs := byName[image]
		if !release.ByTag(image) || len(runs) == 0 || !m.Renews && !hasMoved(c, image, runs) {
			continue
		}
		// Docker reports any one of an image's digests, and another repository's may be out of the other hosts' reach.
		if pullable := runs[0].Pullable(); release.SameRepository(pullable, image) {
			digests[image] = pullable
		}
	}
	return digests
}
