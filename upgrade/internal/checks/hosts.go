package checks

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

const useAnsible = "upgrade this cluster with openshift-ansible"

// hostKinds finds on the hosts themselves what the inventory may not mention.
func hostKinds(j *judge) {
	for _, h := range j.Nodes() {
		argument := func(name string) string {
			return strings.Join(h.Kubelet.Config.Strings(yamledit.At("kubeletArguments."+name)), ",")
		}
		switch {
		case h.Files[facts.AtomicMarker].Exists():
			j.refuse("unsupported-atomic", h, "okdup does not support Atomic Host", useAnsible)
		case !h.Package("-node").Installed():
			j.refuse("unsupported-containerized", h, fmt.Sprintf("the package %s is not installed, and okdup does not support containerized hosts", h.NodeUnit()),
				"check openshift_deployment_type; if the host is containerized, "+useAnsible)
		}
		if argument("container-runtime") == "remote" {
			j.refuse("unsupported-crio", h, "the node runs CRI-O, which okdup does not support", useAnsible)
		}
	}
	if plugin := j.Live().NetworkPlugin; !strings.HasPrefix(plugin, "redhat/") {
		j.refuse("unsupported-network-plugin", j.FirstMaster(), fmt.Sprintf("the network plugin is %q, and okdup supports only OpenShift SDN", plugin), useAnsible)
	}
}

func releases(j *judge) {
	for _, h := range j.Nodes() {
		if installed := h.Package("-node"); installed.Installed() && !installed.Is(settings.From) && !installed.Is(settings.To) {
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

func docker(j *judge) {
	for _, h := range j.nodesToConvert() {
		if installed := h.Packages["docker"]; installed.Installed() && older(installed.Version, "1.13") {
			j.refuse("docker", h, fmt.Sprintf("Docker is %s, and %s needs 1.13", installed.Version, settings.To), "drain the node and update Docker first")
		}
		if !h.Units["docker"].Running() {
			j.refuse("docker", h, "Docker is not running", "start it: systemctl start docker")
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

func mixedReleaseWindow(j *judge) {
	if len(j.mastersToConvert()) > 0 {
		j.warn("mixed-release", nil,
			"as with openshift-ansible, each master gets 3.10's packages a while before its API becomes a pod; a reboot in between starts 3.10 on 3.9's configuration",
			"run the control-plane phase to its end, and reboot no master during it")
	}
}
