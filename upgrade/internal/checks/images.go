package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// OneImage goes by what the containers run, since a host keeps the image that a tag had when it was pulled.
var OneImage = Aspect{
	Name: "images", Claim: "the platform's pods run one image under each name", ReadsAPI: true, Check: verifyImages,
}

func verifyImages(c *Checker) {
	fix := fmt.Sprintf("give every host one image: run 'okdup plan --to %s' and 'okdup apply'", c.FirstMaster().Build())
	if c.Journal.Open() {
		fix = "finish this operation with --skip-check verify-images; then " + fix
	}
	byName, judged := c.ImagesRun(), expected(c)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		usual := byName[name][0]
		for _, other := range byName[name][1:] {
			for _, h := range judged {
				if pods := PodNames(other.Pods, func(pod *kube.Pod) bool { return pod.Spec.NodeName == h.Kubelet.NodeName }); len(pods) > 0 {
					c.Refuse("", h, fmt.Sprintf("%s is %.12s in %s, and %.12s in %s on %s",
						name, other.Hash(), Few(pods), usual.Hash(), usual.Pods[0].Metadata.ID(), usual.Pods[0].Spec.NodeName), fix)
				}
			}
		}
	}
}

// digestsKnown refuses an image that would keep its name, since nothing would then replace its pods.
func digestsKnown(c *Checker) {
	if !c.Renews || c.Journal.Open() {
		return
	}
	var kept []string
	for _, use := range c.ImageUses() {
		if !use.Outdated() && release.ByTag(use.Now) && !slices.Contains(kept, use.Now) {
			kept = append(kept, use.Now)
		}
	}
	for _, image := range kept {
		c.Refuse("image-digest", nil, fmt.Sprintf("%s would keep its tag, and its digest is unknown: %s", image, c.whyNoDigest(image)),
			fmt.Sprintf("make 'skopeo inspect docker://%s' work on a master; or give the build's images a tag of their own, such as v%s-2, in openshift_image_tag",
				image, release.VersionOf(c.Build)))
	}
}

func (c *Checker) whyNoDigest(image string) string {
	switch {
	case facts.AnyLoaded(c.ImagesRun()[image]):
		return "a host has that image from no registry, so none was asked"
	case c.Tags.Err != nil:
		return c.Tags.Err.Error()
	}
	return cmp.Or(c.Tags.Published[image].Refusal, "a registry is out of reach")
}

// sameImages finds a mirror that has the new packages, and still the old images.
func sameImages(c *Checker) {
	if len(c.Digests) == 0 || c.Journal.Open() || c.HasPackages(c.FirstMaster()) {
		return
	}
	byName := c.ImagesRun()
	renewed := func(use target.ImageUse) bool {
		runs := byName[use.Now]
		return use.Component != "" && (len(runs) != 1 || release.TagOf(runs[0].Pullable()) != release.TagOf(use.Wanted))
	}
	if !slices.ContainsFunc(c.ImageUses(), renewed) {
		c.Warn("same-images", nil, fmt.Sprintf("the registry's tag %s leads to the images that the cluster runs already, so only the packages are new", c.Tag),
			"if the build has new images, copy them to the registry, and plan again")
	}
}
