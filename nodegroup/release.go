package nodegroup

import (
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// Release is one of the releases that have node groups.
type Release string

// They have the same default groups, and differ in their template, their images and their kubelet's flags.
const (
	Release310 Release = "3.10"
	Release311 Release = "3.11"
)

var (
	namesRelease = regexp.MustCompile(`(?:^|^[-v]|:v?)(3\.\d+)(?:[.*-][^/]*)?$`)
	// cgroupKeys came into the template in the course of 3.11.
	cgroupKeys = []string{"kubeletArguments.kubelet-cgroups", "kubeletArguments.runtime-cgroups"}

	imageFormats = map[Release]map[string]string{
		Release310: {
			"origin":               "docker.io/openshift/origin-${component}:${version}",
			"openshift-enterprise": "registry.access.redhat.com/openshift3/ose-${component}:${version}",
		},
		Release311: {
			"origin":               "quay.io/openshift/origin-${component}:${version}",
			"openshift-enterprise": "registry.redhat.io/openshift3/ose-${component}:${version}",
		},
	}
)

// ReleaseOf is 3.11 if the first of the inventory's version pins says so, and otherwise 3.10.
func ReleaseOf(inv *inventory.Inventory) Release {
	master, _ := firstMaster(inv)
	if master == nil {
		return Release310
	}
	for _, name := range []string{"openshift_release", "openshift_version", "openshift_image_tag", "openshift_pkg_version", "oreg_url"} {
		value, _ := master.Peek(name)
		if match := namesRelease.FindStringSubmatch(value.Written()); match != nil && Release(match[1]) == Release311 {
			return Release311
		} else if match != nil {
			break
		}
	}
	return Release310
}

// Release is the one that the groups are checked and rendered for.
func (s *Set) Release() Release { return s.settings.release }

func (r Release) template() pyvalue.Value {
	document := defaultConfig()
	if r == Release311 {
		for _, key := range cgroupKeys {
			document = set(document, key, list("/systemd/system.slice"))
		}
	}
	return document
}

// imageVariables are tried in order.
func (r Release) imageVariables() []string {
	if r == Release311 {
		return []string{"openshift_facts_registry_url", "oreg_url"}
	}
	return []string{"openshift_imageconfig_format", "oreg_url"}
}

func (r Release) check(document pyvalue.Value) []nodeconfig.Problem {
	if r == Release311 {
		return nodeconfig.Check311(document)
	}
	return nodeconfig.Check(document)
}

// olderDefault reports whether a 3.11 ConfigMap has under this key what an earlier template gave it.
// openshift-ansible's upgrades leave ConfigMaps as they are, so that is nobody's hand edit.
func (r Release) olderDefault(document pyvalue.Value, key string) bool {
	value, earlier := get(document, key), imageFormats[Release310]
	return r == Release311 && (slices.Contains(cgroupKeys, key) && value.Kind() == pyvalue.None ||
		key == imageFormatKey && (value.String() == earlier["origin"] || value.String() == earlier["openshift-enterprise"]))
}
