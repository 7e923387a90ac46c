package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

const updateTarget = "update-target"

// UpdateTarget finds the builds that the cluster cannot go to, which no waiver can mend.
func UpdateTarget(in Input) diag.Findings {
	j := &judge{Input: in}
	asked, u := in.Settings.Builds.Asked, in.Update
	open := in.Journal.Operation() != ""
	switch {
	case asked != "" && in.AtLast():
		return NotAtLast(in.Cluster, "--to updates a cluster only within "+settings.To)
	case asked != "" && in.Upgrading():
		j.refuse(updateTarget, nil, "--to updates a cluster within "+settings.To+", and this one's upgrade from "+settings.From+" is not finished",
			fmt.Sprintf("upgrade it without --to; to go straight to that build, add -e 'openshift_pkg_version=%s openshift_image_tag=v%s'", settings.PackagePattern(asked), settings.VersionOf(asked)))
	case asked != "" && u != nil && open && settings.CompareBuilds(asked, u.To) != 0:
		j.refuse(updateTarget, nil, "the update to "+u.To+" was begun and is not finished", "finish it without --to, or take it back with 'okdup rollback'")
	case asked != "" && u == nil && open && in.WantedUpdate() != nil:
		j.refuse(updateTarget, nil, "a change of the node groups was begun and is not finished", "finish it first: plan and apply without --to")
	case u != nil:
		j.noDowngrade(u.To)
		j.oneVersion()
	case asked != "":
		j.noDowngrade(asked)
	}
	return j.findings
}

func (j *judge) noDowngrade(build string) {
	for _, h := range j.Nodes() {
		runs := h.Build()
		if h.Master && settings.CompareBuilds(h.APIVersion(), runs) > 0 {
			runs = h.APIVersion()
		}
		if settings.CompareBuilds(runs, build) > 0 {
			j.refuse(updateTarget, h, fmt.Sprintf("the host runs %s, so %s would be a downgrade", runs, build),
				"name that build or a newer one; an update by okdup is taken back with 'okdup rollback'")
			return
		}
	}
}

func (j *judge) oneVersion() {
	for _, image := range []string{j.Images().Node, j.Images().ControlPlane} {
		_, tag := settings.SplitImage(image)
		if version := settings.TagVersion(tag); version != "" && version != settings.VersionOf(j.Update.To) || tag == "v"+settings.To && j.Update.From != j.Update.To {
			j.refuse(updateTarget, nil, fmt.Sprintf("the packages would be %s, and the inventory leads to the image %s", j.Update.To, image),
				"name one build in openshift_pkg_version, openshift_image_tag and any variable that gives an image's tag")
			return
		}
	}
}

// Pins says where the inventory names another build than the cluster has, or is to get, and nothing follows from that.
func Pins(in Input) diag.Findings {
	j := &judge{Input: in}
	if in.Upgrading() {
		return nil
	}
	build, wanted := in.OldestBuild(), in.Settings.Builds
	if in.Update != nil {
		build = in.Update.To
	}
	for _, pin := range []settings.Pin{wanted.Package, wanted.Tag} {
		named := strings.TrimPrefix(pin.Value, "v")
		if pin == wanted.Tag {
			named = settings.TagVersion(pin.Value)
		} else if matches, _ := path.Match(in.Settings.PackageVersion, "-"+build); matches && pin.Variable == "openshift_pkg_version" { // a bad pattern matches nothing
			continue
		}
		finding := diag.Finding{Check: "update-pin", Severity: diag.Warning, File: pin.At.File, Line: pin.At.Line}
		switch order := settings.CompareBuilds(named, build); {
		case order < 0:
			finding.Message = fmt.Sprintf("%s names %s, which is older than %s; okdup does not downgrade, and goes by the newer", pin.Variable, named, build)
			finding.Fix = "change the line, since openshift-ansible would install that build on a new host; to take an update back, run 'okdup rollback'"
		case order > 0 && (in.Update != nil || in.Journal.Operation() != ""):
			finding.Message, finding.Fix = fmt.Sprintf("%s names %s, which this plan does not go to", pin.Variable, named), "plan again once it is applied"
		default:
			continue
		}
		j.findings = append(j.findings, finding)
	}
	return j.findings
}

// BeforeUpdate adds to Before what a new build and its drains bring about.
func BeforeUpdate(in Input) diag.Findings {
	j := newJudge(in)
	if j.API == nil {
		return nil
	}
	j.drained = j.Where(func(h *facts.Host) bool { return h.Node && j.Chosen(h) && !j.NodeDone(h) })
	j.masters = j.Where(func(h *facts.Host) bool { return h.Master && j.Chosen(h) && !j.MasterDone(h) })
	j.run([]func(*judge){
		ownImages, groupsWait, updateSCCs, barePods, budgets, sharedBudgets, slowPods, room, batchRoom, outages, glusterVolumes, dataStores,
	})
	// A new sync pod writes the node's file afresh.
	restarted := map[*facts.Host]nodegroup.Impact{}
	for _, h := range j.drained {
		restarted[h] = nodegroup.Impact{}
	}
	j.nodeDrift(restarted)
	return j.findings
}

func ownImages(j *judge) {
	for _, use := range j.ImageUses() {
		repository, _ := settings.SplitImage(use.Now)
		if use.Component != "" && !strings.HasPrefix(use.Wanted, repository+":") && !strings.HasPrefix(use.Wanted, repository+"@") && !j.Images().Stock(use.Now, use.Component) {
			j.refuse("update-image", nil, fmt.Sprintf("%s runs %q, which is not the product's image, and would get %s", use.Key, use.Now, use.Wanted),
				"name your own image's successor in osm_image or osn_image, or replace it with --skip-check update-image")
		}
	}
}

func groupsWait(j *judge) {
	if moves := steps.PlanRollout(j.Cluster, func(*facts.Host) bool { return true }).Moves; len(moves) > 0 {
		j.add(diag.Info, "update-first", nil, "the inventory also changes the node groups, which waits until the update is finished", "plan again afterwards")
	}
}

func updateSCCs(j *judge) {
	if j.Settings.RejectSCCChanges && len(j.SCCs.Differing) > 0 && len(j.Journal.Begun()) == 0 {
		j.refuse("scc-drift", nil, "the update would add the defaults again to these security context constraints: "+few(j.SCCs.Differing),
			"review them with: oc adm policy reconcile-sccs --additive-only=true; to accept that, set openshift_reconcile_sccs_reject_change=false")
	}
}

// sameBuild matters because a version alone leaves each host to pick its release.
func (j *judge) sameBuild(supplies map[string]*facts.Supply) {
	var first *facts.Host
	after := func(h *facts.Host) string {
		if j.HasWantedPackages(h) {
			return h.Build()
		} else if s := supplies[h.Name]; s != nil {
			return s.Resolution.Packages[h.NodeUnit()].Build()
		}
		return ""
	}
	for _, h := range j.Where(func(h *facts.Host) bool { return h.Node && after(h) != "" }) {
		if first == nil {
			first = h
		} else if after(h) != after(first) {
			j.refuse(PackageAvailability, h, fmt.Sprintf("the host would have %s, and %s %s", after(h), first.Name, after(first)), "give the hosts the same repositories, or name the release too: --to VERSION-RELEASE")
		}
	}
}

// BeforeReturn is BeforeRollback for an update.
func BeforeReturn(in Input) (waivable, firm diag.Findings) {
	j := &judge{Input: in}
	for _, h := range j.Where(func(h *facts.Host) bool { return h.Node && j.Chosen(h) }) {
		j.packagesStored(h)
	}
	firm, j.findings = j.findings, nil
	if j.API != nil {
		j.drained = j.Where(func(h *facts.Host) bool { return h.Node && j.Chosen(h) && !j.NodeDone(h) })
		j.masters = j.Where(func(h *facts.Host) bool { return h.Master && !j.MasterDone(h) })
		j.interrupted = slices.ContainsFunc(j.Hosts, j.PartWay)
		j.run([]func(*judge){barePods, budgets, room, outages})
	}
	return j.findings, firm
}

// provesBuild holds from a cluster's first update on.
func (in Input) provesBuild() bool {
	return in.Update != nil || in.Journal.Latest(journal.ZStream) != "" && !in.Upgrading() && !in.AtLast()
}

// Build names the Result that says whether every host runs one build.
const Build = "build"

var buildAspect = aspect{Build, "every host runs one build: its packages, kubelet, static pods, and sync and network pods", true, verifyBuild}

func verifyBuild(j *judge) {
	const fix = "run 'okdup plan --to BUILD' and 'okdup apply'"
	first := j.FirstMaster()
	// A rollback returns each host to what it had, which need not have been alike.
	alike := j.Update == nil || !j.Update.Back
	for _, h := range j.expected() {
		for _, suffix := range facts.NodePackages {
			if build := h.Package(suffix).Build(); alike && build != first.Build() {
				j.refuse("", h, fmt.Sprintf("the host has %s%s %s, and %s is at %s", j.Settings.Prefix, suffix, build, first.Name, first.Build()), fix)
			}
		}
		if j.Update != nil && !j.HasWantedPackages(h) {
			j.refuse("", h, fmt.Sprintf("the host has the packages of %s, not of %s", h.Build(), j.Update.Goal()), fix)
		}
		if h.Program == "" || h.KubeletStale() {
			j.refuse("", h, "no kubelet runs from the installed package", "drain the node, and run: systemctl restart "+h.NodeUnit())
		}
		for _, pod := range j.OldNodePods(h) {
			j.refuse("", h, fmt.Sprintf("pod %s runs %s", pod.Metadata.ID(), pod.Spec.Image()), fix)
		}
		if h.Master {
			j.masterBuild(h, fix)
		}
	}
	for _, use := range j.ImageUses() {
		if j.Update != nil && use.Component != "" && use.Now != use.Wanted {
			j.refuse("", nil, fmt.Sprintf("%s names %s, not %s", use.Key, use.Now, use.Wanted), fix)
		}
	}
}

func (j *judge) masterBuild(h *facts.Host, fix string) {
	for _, manifest := range facts.MasterManifests {
		if err := facts.StaticPodRuns(j.API.Placement.PodsOn(h.Kubelet.NodeName), manifest, h.ControlPlane.Images[manifest]); err != nil {
			j.refuse("", h, err.Error(), "read the node's log: journalctl -u "+h.NodeUnit())
		}
	}
	// A tag that moves promises no build.
	exact := j.Updating() || facts.ImageVersion(h.ControlPlane.Images[facts.APIManifest]) != "" && j.Update == nil
	if version := h.Package("-node").Version; exact && h.ControlPlane.APIErr == nil && h.APIVersion() != version {
		j.refuse("", h, fmt.Sprintf("the API answers as %s, and the packages are %s", h.ControlPlane.Version, version), fix)
	}
}
