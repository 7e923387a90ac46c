package apiserver

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// This file has the admission plug-ins that an operator switches on, or gives objects to work with.

// anyServer reports whether a running API passes a test. A writer inside the lab has no API of its own, and
// is taken to have the least lucky one: a kubelet's connection stays with one master for as long as that runs.
func (s *Store) anyServer(test func(Config) bool) bool {
	for server := range s.servers.Range {
		if test(server.(*Server).config) {
			return true
		}
	}
	return false
}

// constrainMirrorPod is PodNodeConstraints, which exempts mirror pods only from 3.10 on.
func (w write) constrainMirrorPod() error {
	_, isNode := w.user.node()
	if isNode && w.store.anyServer(func(c Config) bool { return c.PodNodeConstraints && c.Release == "3.9" }) {
		return forbidden(Pods, w.object.Name(), "node selection by nodeName is prohibited by policy for your role")
	}
	return nil
}

// applyPresets adds the variables of each PodPreset that selects the pod.
func (w write) applyPresets() error {
	if !w.store.anyServer(func(c Config) bool { return c.PodPresetAdmission }) {
		return nil
	}
	for _, preset := range w.store.List(PodPresets, w.object.Namespace()) {
		if !labels.SelectorFromSet(preset.StringMap("spec", "selector", "matchLabels")).Matches(labels.Set(w.object.Labels())) {
			continue
		}
		for _, container := range w.object.List("spec", "containers") {
			container.Set(append(container.List("env"), preset.List("spec", "env")...), "env")
		}
	}
	return nil
}

// applyLimitDefaults is LimitRanger. It runs on updates too, where the change that it makes is then refused.
func (w write) applyLimitDefaults() {
	for _, limitRange := range w.store.List(LimitRanges, w.object.Namespace()) {
		for _, limit := range limitRange.List("spec", "limits") {
			if limit.Str("type") != "Container" {
				continue
			}
			for _, container := range w.object.Map("spec").Containers() {
				for name, amount := range limit.Map("default") {
					container.setDefault(amount, "resources", "limits", name)
				}
				for name, amount := range limit.Map("defaultRequest") {
					container.setDefault(amount, "resources", "requests", name)
				}
			}
		}
	}
}

// mayImport allows the images that a stream has already, whatever their registry.
func (w write) mayImport(image string) bool {
	if slices.ContainsFunc(w.old.List("spec", "tags"), func(tag Object) bool { return tag.Str("from", "name") == image }) {
		return true
	}
	registry, _, _ := strings.Cut(image, "/")
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, registry) // a malformed pattern matches nothing
		return matched
	}
	return !w.store.anyServer(func(c Config) bool {
		return c.AllowedRegistries != nil && !slices.ContainsFunc(c.AllowedRegistries, matches)
	})
}

// forcePulls is AlwaysPullImages, which also runs on updates.
func (w write) forcePulls() {
	if w.store.anyServer(func(c Config) bool { return c.AlwaysPullImages }) {
		for _, container := range w.object.Map("spec").Containers() {
			container.Set("Always", "imagePullPolicy")
		}
	}
}
