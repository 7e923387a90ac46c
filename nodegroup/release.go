package nodegroup

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

var (
	pinVariables = []string{"openshift_release", "openshift_version", "openshift_image_tag", "openshift_pkg_version", "oreg_url"}
	namesRelease = regexp.MustCompile(`(?:^|^[-v]|:v?)(3\.\d+)(?:[.*-][^/]*)?$`)
)

// ReleaseOf is the release of the inventory's first version pin if that is later than the default release, and otherwise the default.
func ReleaseOf(inv *inventory.Inventory) *release.Release {
	pinned := pinnedRelease(inv)
	if release.Default.After(pinned) {
		return release.Default
	}
	return pinned
}

// pinnedRelease is nil if nothing is pinned, or if the first pin is of a release that the table lacks.
func pinnedRelease(inv *inventory.Inventory) *release.Release {
	master, _ := firstMaster(inv)
	if master == nil {
		return nil
	}
	for _, name := range pinVariables {
		value, _ := master.Peek(name)
		match := namesRelease.FindStringSubmatch(value.Written())
		if match != nil {
			return release.Of(match[1])
		}
	}
	return nil
}

// Release is the one that the groups are checked and rendered for.
func (s *Set) Release() *release.Release { return s.settings.release }

// templateOf is a release's node-config.yaml before any variable or edit.
func templateOf(r *release.Release) pyvalue.Value {
	document := defaultConfig()
	defaults := r.NodeGroups.KubeletDefaults
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		document = set(document, "kubeletArguments."+name, list(defaults[name]))
	}
	return document
}

// problems is what a node of the groups' release would refuse or ignore in a node-config.yaml.
func (s settings) problems(document pyvalue.Value) []nodeconfig.Problem {
	return nodeconfig.Check(s.release, document)
}

// olderDefault reports whether a key of a live node-config.yaml is as the previous release's template left it.
// openshift-ansible's upgrades do not rewrite ConfigMaps, so such a value is not a hand edit.
func olderDefault(r *release.Release, document pyvalue.Value, key string) bool {
	previous := r.Previous()
	if previous == nil || previous.NodeGroups == nil {
		return false
	}
	value := get(document, key)
	if key == imageFormatKey {
		return slices.Contains(imageFormats(previous), value.String())
	}
	name, isKubelet := strings.CutPrefix(key, "kubeletArguments.")
	added := r.NodeGroups.KubeletDefaults[name] != "" && previous.NodeGroups.KubeletDefaults[name] == ""
	return isKubelet && added && value.Kind() == pyvalue.None
}

// imageFormats lists a release's default image format for each product.
func imageFormats(r *release.Release) []string {
	return []string{r.Sources[release.Origin].ImageFormat, r.Sources[release.Enterprise].ImageFormat}
}
