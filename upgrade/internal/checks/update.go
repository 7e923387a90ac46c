package checks

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// pins says where the inventory names another build than the cluster has, or is to get, and nothing follows from that.
func pins(c *Checker) {
	build, wanted := cmp.Or(c.Build, c.OldestBuild()), c.Settings.Builds
	for _, pin := range []settings.Pin{wanted.Package, wanted.Tag} {
		named := strings.TrimPrefix(pin.Value, "v")
		if pin == wanted.Tag {
			named = c.Release.TagVersion(pin.Value)
		} else if matches, _ := path.Match(c.Settings.PackageVersion, "-"+build); matches && pin.Variable == "openshift_pkg_version" { // a bad pattern matches nothing
			continue
		}
		finding := diag.Finding{Check: "update-pin", Severity: diag.Warning, File: pin.At.File, Line: pin.At.Line}
		switch order := release.CompareBuilds(named, build); {
		case order < 0:
			finding.Message = fmt.Sprintf("%s names %s, which is older than %s; okdup does not downgrade, and goes by the newer", pin.Variable, named, build)
			finding.Fix = "change the line, since openshift-ansible would install that build on a new host; to take an update back, run 'okdup rollback'"
		case order > 0 && (c.Installs || c.Journal.Open()):
			finding.Message, finding.Fix = fmt.Sprintf("%s names %s, which this plan does not go to", pin.Variable, named), "plan again once it is applied"
		default:
			continue
		}
		c.findings = append(c.findings, finding)
	}
}

// NewBuild is what an operation needs, beside Install, that replaces the images within a release.
var NewBuild = []Check{pins, WithAPI(ownImages, digestsKnown, sameImages, groupsWait, updateSCCs)}

func ownImages(c *Checker) {
	for _, use := range c.ImageUses() {
		repository, _ := release.SplitImage(use.Now)
		if use.Component != "" && !strings.HasPrefix(use.Wanted, repository+":") && !strings.HasPrefix(use.Wanted, repository+"@") && !c.Images().Stock(use.Now, use.Component) {
			c.Refuse("update-image", nil, fmt.Sprintf("%s runs %q, which is not the product's image, and would get %s", use.Place, use.Now, use.Wanted),
				"name your own image's successor in osm_image or osn_image, or replace it with --skip-check update-image")
		}
	}
}

func groupsWait(c *Checker) {
	if moves := steps.PlanRollout(c.View, func(*facts.Host) bool { return true }).Moves; len(moves) > 0 {
		c.Add(diag.Info, "update-first", nil, "the inventory also changes the node groups, which waits until the update is finished", "plan again afterwards")
	}
}

func updateSCCs(c *Checker) {
	if c.Settings.RejectSCCChanges && len(c.SCCs.Differing) > 0 && len(c.Journal.Begun()) == 0 {
		c.Refuse("scc-drift", nil, "okdup would add the defaults again to these security context constraints: "+Few(c.SCCs.Differing),
			"review them with: oc adm policy reconcile-sccs --additive-only=true; to accept that, set openshift_reconcile_sccs_reject_change=false")
	}
}

// OneBuild is true of a cluster from its first update on.
var OneBuild = Aspect{
	Name: "build", Claim: "every host runs one build: its packages, kubelet, static pods, and sync and network pods", ReadsAPI: true, Check: verifyBuild,
	Count: CountNodes("nodes run one build: their packages, kubelet, static pods, and sync and network pods", expected),
}

func verifyBuild(c *Checker) {
	const fix = "run 'okdup plan --to BUILD' and 'okdup apply'"
	first := c.FirstMaster()
	// An update's rollback names no build: each host goes back to its own.
	alike := c.Build != "" || !c.Exact
	for _, h := range expected(c) {
		for _, suffix := range c.Release.NodePackages {
			if build := h.Package(suffix).Build(); alike && build != first.Build() {
				c.Refuse("", h, fmt.Sprintf("the host has %s%s %s, and %s is at %s", c.Settings.Prefix, suffix, build, first.Name, first.Build()), fix)
			}
		}
		if c.Exact && !c.HasPackages(h) {
			c.Refuse("", h, fmt.Sprintf("the host has the packages of %s, not of %s", h.Build(), c.NodeVersion(c.View, h)), fix)
		}
		if h.Program == "" || h.KubeletStale() {
			c.Refuse("", h, "no kubelet runs from the installed package", "drain the node, and run: systemctl restart "+h.NodeUnit())
		}
		for _, pod := range c.OldNodePods(h) {
			c.Refuse("", h, fmt.Sprintf("pod %s runs %s", pod.Metadata.ID(), pod.Spec.Image()), fix)
		}
		if h.Master {
			c.masterBuild(h, fix)
		}
	}
	for _, use := range c.ImageUses() {
		if c.Exact && use.Component != "" && use.Outdated() {
			c.Refuse("", nil, fmt.Sprintf("%s names %s, not %s", use.Place, use.Now, use.Wanted), fix)
		}
	}
}

func (c *Checker) masterBuild(h *facts.Host, fix string) {
	for _, manifest := range facts.MasterManifests {
		if err := facts.StaticPodRuns(c.API.Placement.PodsOn(h.Kubelet.NodeName), manifest, h.ControlPlane.Images[manifest]); err != nil {
			c.Refuse("", h, err.Error(), "read the node's log: journalctl -u "+h.NodeUnit())
		}
	}
	// A floating tag promises no build.
	exact := c.Build != "" || !c.Exact && c.Release.ImageVersion(c.NameOf(h.ControlPlane.Images[facts.APIManifest])) != ""
	if version := h.Package("-node").Version; exact && h.ControlPlane.APIErr == nil && h.APIVersion() != version {
		c.Refuse("", h, fmt.Sprintf("the API answers as %s, and the packages are %s", h.ControlPlane.Version, version), fix)
	}
}
