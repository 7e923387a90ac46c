package checks

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

const useAnsible = "upgrade this cluster with openshift-ansible"

// hostKinds finds on the hosts themselves what the inventory may not mention.
func hostKinds(j *judge) {
	for _, h := range j.Nodes() {
		switch {
		case h.Files[facts.AtomicMarker].Exists():
			j.refuse("unsupported-atomic", h, "okdup does not support Atomic Host", useAnsible)
		case h.SystemContainer(h.NodeUnit()):
			j.refuse("unsupported-containerized", h, "the node is a system container, which okdup does not support", useAnsible)
		case !h.Package("-node").Installed() && !h.Containerized():
			j.refuse("unsupported-containerized", h, fmt.Sprintf("%s is neither an installed package nor a unit that runs a Docker container", h.NodeUnit()),
				"check openshift_deployment_type; if that is right, "+useAnsible)
		}
		if h.CRIO() && !h.Packages["cri-o"].Installed() {
			j.refuse("unsupported-crio", h, "the kubelet uses a remote runtime, and the package cri-o is not installed; okdup supports neither another runtime nor CRI-O as a system container", useAnsible)
		}
	}
	for _, h := range j.Members() {
		if h.SystemContainer("etcd") {
			j.refuse("unsupported-containerized", h, "etcd is a system container, which okdup does not support", useAnsible)
		}
	}
}

func releases(j *judge) {
	if j.AtLast() {
		return
	}
	for _, h := range j.Nodes() {
		if installed := (host.Package{Version: h.NodeVersion()}); installed.Installed() && !installed.Is(settings.From) && !installed.Is(settings.To) {
			j.refuse("release", h, fmt.Sprintf("the host has %s %s, and okdup upgrades %s to %s", h.NodeUnit(), installed.Version, settings.From, settings.To),
				"releases cannot be skipped or undone: for an older one, reach "+settings.From+" with openshift-ansible first")
		}
	}
}

func doubledPackages(j *judge) {
	for _, h := range j.Nodes() {
		if len(h.Doubled) > 0 && h.Job() == "" {
			j.refuse("yum-transaction", h, "a yum transaction was cut short, and left two versions of "+few(h.Doubled), "finish it on the host: yum-complete-transaction --disableexcludes=main")
		}
	}
}

// older compares minor releases. What is no version is not older than anything.
func older(a, b string) bool {
	first, firstErr := version.ParseMajorMinor(a)
	second, secondErr := version.ParseMajorMinor(b)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}

func repositoryKey(j *judge) {
	repository, err := templates.OriginRepository("")
	for _, h := range j.nodesToConvert() {
		if err == nil && h.OriginRepo && !h.HasTargetPackages() && !h.Files[repository.Path].Exists() && !h.Files[facts.OriginKey].Exists() {
			j.refuse("repository-key", h, facts.OriginKey+" is missing, so yum could not verify the 3.10 packages",
				"install the package centos-release-paas-common, or set openshift_enable_origin_repo=false and name a mirror in openshift_additional_repos")
		}
	}
}

func serviceOptions(j *judge) {
	lost := func(h *facts.Host, unit, fix string) {
		_, added := facts.SplitOptions(envfile.Parse(h.Files[facts.Sysconfig(unit)].Content).Get("OPTIONS"))
		if len(added) > 0 {
			j.refuse("service-options", h, fmt.Sprintf("%s reads no OPTIONS, so %s would lose %s", settings.To, facts.Sysconfig(unit), strings.Join(added, " ")), fix)
		}
	}
	for _, h := range j.nodesToConvert() {
		lost(h, h.NodeUnit(), "give the node's group the same setting as an edit, and take the flag out")
	}
	for _, h := range j.mastersToConvert() {
		for _, unit := range []string{h.APIUnit(), h.ControllersUnit()} {
			lost(h, unit, "put the same setting into "+facts.MasterConfig+", and take the flag out")
		}
	}
}
