package upgrade

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Artifacts lists what a site's mirrors have to hold.
type Artifacts struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Artifacts  []Artifact `json:"artifacts"`
	// Findings holds an error only if the list could not be made.
	Findings diag.Findings `json:"findings"`
}

// Artifact is one package or image.
type Artifact struct {
	// Type is "rpm" or "image".
	Type string `json:"type"`
	// For is "upgrade" or "rollback".
	For string `json:"for"`
	// Name has a * or ${version} where no repository could be asked for the exact one.
	Name string `json:"name"`
}

const (
	rpm, image              = "rpm", "image"
	forUpgrade, forRollback = "upgrade", "rollback"
)

// needsOf gathers, by host, what the work of some phases fetches. Work on the cluster is under the empty name.
func needsOf(all []engine.Work, phases ...steps.Phase) map[string]facts.Needs {
	changes := map[string][]change.Change{}
	for _, work := range all {
		if slices.Contains(phases, work.Stage.Phase) {
			changes[work.Host] = append(changes[work.Host], work.Data...)
		}
	}
	needs := map[string]facts.Needs{}
	for name := range changes {
		needs[name] = change.Needs(changes[name])
	}
	return needs
}

// uncheckedNeeds is what no download has proven yet: the prepare phase's, and the images that CRI-O pulls later.
func uncheckedNeeds(v *target.View, work []engine.Work) map[string]facts.Needs {
	needs, all := needsOf(work, steps.Prepare), needsOf(work, steps.ControlPlane, steps.Nodes)
	for name := range v.Answers.Intakes {
		needs[name] = all[name]
	}
	for _, h := range v.Where(func(h *facts.Host) bool { return h.CRIO() && h.ConfigMapName() == "" }) {
		if later, found := all[h.Name]; found {
			both := needs[h.Name]
			both.Images, both.BuildImages = later.Images, later.BuildImages
			needs[h.Name] = both
		}
	}
	return needs
}

// Artifacts reads the cluster as Plan does, and lists every package and image that is still needed.
func (c *Client) Artifacts(ctx context.Context) (*Artifacts, error) {
	s := c.newSession(false)
	defer s.close()
	found, err := s.survey(ctx, command{kind: operation.Apply})
	if err != nil {
		return nil, err
	}
	list, v := artifactSet{}, found.view
	if v == nil {
		return list.document(found.Findings), nil
	}
	if s.applyWaivers(s.findings).Err() != nil {
		return list.document(found.Findings), nil
	}
	list.addWork(v, found.work)
	list.addRollback(v, found)
	if found.aheadView != nil {
		list.addWork(found.aheadView, found.ahead)
	}
	return list.document(aboutSupply(found.Findings)), nil
}

// addWork adds what an operation installs.
func (list artifactSet) addWork(v *target.View, work []engine.Work) {
	var builds, versions []string
	for _, supply := range v.Preflight.Supplies {
		builds = append(builds, supply.Resolution.Packages.Builds()...)
		if supply.NodeVersion != "" {
			versions = append(versions, supply.NodeVersion)
		}
	}
	builds, versions = slices.Compact(slices.Sorted(slices.Values(builds))), slices.Compact(slices.Sorted(slices.Values(versions)))
	list.add(rpm, forUpgrade, builds...)
	for _, needs := range needsOf(work, steps.Prepare, steps.ControlPlane, steps.Nodes) {
		list.addNeeds(needs, builds, versions)
	}
	for _, addOn := range v.AddOns() {
		if addOn.Updated() && addOn.Image() != addOn.Target {
			list.add(image, forUpgrade, addOn.Target)
		}
	}
	for _, part := range v.CatalogParts() {
		if part.Outdated() {
			list.add(image, forUpgrade, part.Target)
		}
	}
}

// addRollback adds what the surveyed operation replaces.
func (list artifactSet) addRollback(v *target.View, found *survey) {
	for _, h := range v.Where(func(h *facts.Host) bool { return h.Node && found.job.Chosen(h) && v.Untouched(h) && !v.HasPackages(h) }) {
		list.add(rpm, forRollback, v.Replaceable(h).Builds()...)
		list.addOldImages(v.LiveImageFormat(), "v"+cmp.Or(h.NodeVersion(), release.Oldest.Name+".0"))
		list.add(image, forRollback, h.ServiceImages()...)
	}
	if replaced := found.op.Record.Opening.Images; replaced != nil {
		for _, use := range v.ImageUses() {
			if before := replaced.Before[use.Place]; before != "" && use.Component != "" {
				list.add(image, forRollback, before)
			}
		}
	}
	for _, addOn := range v.AddOns() {
		if addOn.Updated() && addOn.Image() != addOn.Target {
			list.add(image, forRollback, addOn.Image())
		}
	}
	for _, part := range v.CatalogParts() {
		if part.Outdated() {
			list.add(image, forRollback, part.Image())
		}
		if etcd := v.API.Broker.Etcd; part.Outdated() && part.Ref == facts.AnsibleBroker && etcd != nil {
			list.add(image, forRollback, etcd.Image())
		}
	}
}

// ArtifactsOffline lists what the inventory alone tells: no dependencies, and no exact versions.
func (c *Client) ArtifactsOffline() *Artifacts {
	s := c.offlineSession()
	list := artifactSet{}
	if findings := s.applyWaivers(s.findings); findings.Err() != nil {
		return list.document(findings)
	}
	prefix, images, addOns := s.settings.Prefix, s.settings.Images("", ""), s.settings.AddOns
	previous := s.settings.Release.Previous()
	converts := previous == release.Oldest
	var names []string
	for _, suffix := range s.settings.Release.NodePackages {
		list.add(rpm, forUpgrade, s.settings.Package(suffix))
	}
	for _, suffix := range previous.NodePackages {
		names = append(names, prefix+suffix)
	}
	if converts {
		// These two depend on the exact version of the others, so yum installs them too.
		list.add(rpm, forUpgrade, s.settings.Package("-master"), s.settings.Package("-sdn-ovs"))
		list.add(rpm, forRollback, "openvswitch")
		names = append(names, prefix+"-master", prefix+"-sdn-ovs")
	}
	for _, h := range s.settings.Hosts {
		for _, excluder := range h.Excluders {
			list.add(rpm, forUpgrade, excluder+s.settings.PackageVersion)
			names = append(names, excluder)
		}
		if converts && h.Master && h.Etcd {
			list.add(image, forUpgrade, images.Etcd)
		}
	}
	for _, name := range names {
		list.add(rpm, forRollback, name+"-"+previous.Name+"*")
	}
	list.add(image, forUpgrade, images.Node, images.Pod, images.Deployer, images.ControlPlane,
		strings.ReplaceAll(images.Format, "${component}", "pod"), strings.ReplaceAll(images.Format, "${component}", "deployer"))
	for name, wanted := range map[string]bool{images.Router: addOns.Router, images.Registry: addOns.Registry, images.Console: addOns.Console} {
		if wanted {
			list.add(image, forUpgrade, name)
		}
	}
	for component := range settings.CatalogSwitches {
		if addOns.Catalog.Off[component] == "" {
			list.add(image, forUpgrade, s.settings.CatalogImage(images, component))
		}
	}
	return list.document(diag.Findings{{
		Check: "artifacts", Severity: diag.Warning, Fix: "run it again without --offline",
		Message: "without the cluster, the list lacks dependencies, exact versions, a rollback's images, and whatever only the hosts show",
	}})
}

// aboutSupply keeps the findings that say what the mirrors lack. In a list of artifacts they are no errors.
func aboutSupply(findings diag.Findings) diag.Findings {
	kept := diag.Findings{}
	for _, f := range findings {
		if slices.Contains([]string{checks.PackageAvailability, checks.ImageAvailability, "repositories", "rollback-packages"}, f.Check) && f.Severity != diag.Info {
			f.Severity = diag.Warning
			kept = append(kept, f)
		}
	}
	return kept
}

type artifactSet map[Artifact]bool

func (list artifactSet) add(kind, purpose string, names ...string) {
	for _, name := range names {
		list[Artifact{kind, purpose, name}] = true
	}
}

// addNeeds keeps a pattern only if no host's yum has found a build or a version for it.
func (list artifactSet) addNeeds(needs facts.Needs, builds, versions []string) {
	for _, pattern := range needs.Packages {
		if !slices.ContainsFunc(builds, func(build string) bool { return strings.HasPrefix(build, strings.TrimSuffix(pattern, "*")) }) {
			list.add(rpm, forUpgrade, pattern)
		}
	}
	if len(versions) == 0 {
		versions = []string{""}
	}
	for _, version := range versions {
		list.add(image, forUpgrade, needs.AllImages(version)...)
	}
}

// addOldImages adds the two images that OpenShift pulls by itself.
func (list artifactSet) addOldImages(format, version string) {
	for _, component := range []string{"pod", "deployer"} {
		list.add(image, forRollback, release.Expand(format, component, version))
	}
}

func (list artifactSet) document(findings diag.Findings) *Artifacts {
	sorted := slices.SortedFunc(maps.Keys(list), func(a, b Artifact) int {
		return cmp.Or(cmp.Compare(b.For, a.For), cmp.Compare(b.Type, a.Type), cmp.Compare(a.Name, b.Name))
	})
	return &Artifacts{APIVersion: diag.APIVersion, Kind: "Artifacts", Artifacts: append([]Artifact{}, sorted...), Findings: findings}
}
