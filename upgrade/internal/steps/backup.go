package steps

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

var snapshotEtcd = Step{Name: "snapshot-etcd", Title: "Take a verified etcd snapshot", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		// A run that resumes the only member's conversion has to rely on the earlier snapshot.
		if len(in.HealthyMembers()) == 0 {
			return nil, nil
		}
		return []change.Change{change.SnapshotEtcd{Optional: in.SnapshotOptional}}, nil
	},
}

// configuration covers every file that the upgrade or its packages replace, and every credential
// that a rebuilt host would need.
var configuration = change.ArchiveConfig{
	"/etc/origin", "/etc/etcd", "/etc/sysconfig", "/etc/systemd/system", "/etc/systemd/journald.conf",
	"/etc/dnsmasq.d", "/etc/NetworkManager", "/etc/resolv.conf", "/etc/cni", "/etc/docker", "/etc/tuned",
	"/etc/yum.conf", "/etc/yum.repos.d", "/etc/profile.d/etcdctl.sh", "/etc/pki/ca-trust/source/anchors",
}

var archiveAll = Step{Name: "archive-config", Title: "Copy each host's configuration",
	Changes: func(in Input) ([]change.Change, error) {
		h, paths := in.Host, slices.Clone(configuration)
		if h.Master {
			paths = slices.Concat(paths, facts.UnitFiles(h.APIUnit())[1:], facts.UnitFiles(h.ControllersUnit())[1:])
		}
		if h.CRIO() {
			paths = append(paths, "/etc/crio", facts.CRICtlConfig)
		}
		return []change.Change{paths}, nil
	},
}

var archiveConfig = Step{Name: archiveAll.Name, Title: archiveAll.Title, Recorded: true, Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || !in.Advancing() {
			return nil, nil
		}
		return archiveAll.Changes(in)
	},
}

// saveSCCs keeps, in a form that oc takes back, what reconciling the constraints may undo.
var saveSCCs = Step{Name: "save-sccs", Title: "Save the security context constraints", Guard: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if first := in.FirstMaster(); first.Files[facts.SavedSCCs].Exists() || !in.MastersUntouched() {
			return nil, nil
		}
		return []change.Change{change.SaveOutput{Path: facts.SavedSCCs, Args: facts.OC("get", "scc", "-o", "yaml")}}, nil
	},
}

const keepPackagesName = "keep-packages"

// KeepsPackages reports whether the host's present packages are still to be stored.
func KeepsPackages(c *facts.Cluster, h *facts.Host) bool {
	unchanged := h.Node && (h.Untouched() || c.Updating() && !c.HasWantedPackages(h))
	return unchanged && (!KeptPackages(c, h) || c.Inspections[h.Name].EmptyFiles)
}

// KeptPackages reports whether the operation has been through storing the host's packages.
func KeptPackages(c *facts.Cluster, h *facts.Host) bool {
	return c.Journal.Has(journal.StepDone, keepPackagesName, h.Name)
}

var keepPackages = Step{Name: keepPackagesName, Title: "Store the 3.9 packages for a rollback", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !KeepsPackages(in.Cluster, in.Host) {
			return nil, nil
		}
		installed, inspection := in.Host.OwnPackages(), in.Inspection()
		// The checks refuse what cannot be had, unless that is waived.
		store := installed.Where(func(name string, p host.Package) bool {
			return (inspection.Offers(name, p) || inspection.AwaitsMirror) && !inspection.Stores(name, p)
		})
		return []change.Change{change.KeepPackages{Installed: installed, Store: store}}, nil
	},
}

// An update stores the packages before it changes the repositories, unless only the new ones can have them.
var keepBuild, keepBuildFromMirror = keepBuildStep(false), keepBuildStep(true)

func keepBuildStep(fromMirror bool) Step {
	step := keepPackages
	step.Title = "Store the present packages for a rollback"
	return when(func(in Input) bool { return in.Inspection().AwaitsMirror == fromMirror }, step)[0]
}

// nodeSideEffects is what the packages, the kubelet and its pods change when a node is converted.
func nodeSideEffects(h *facts.Host) change.Remember {
	return change.Remember{
		Paths: slices.Concat(platformSideEffects(h), withRPMCopies(facts.Sysconfig(h.NodeUnit())), withRPMCopies(facts.Sysconfig("openvswitch")), []string{
			facts.CNIConfig, facts.NodeConfig, facts.NodeKubeconfig, facts.NodeClientCA, facts.NodeCertificates, facts.PodsDir,
			facts.NodeDir + "/volume-config.yaml", facts.NodeDir + "/tmp", "/etc/origin/openvswitch",
			registryTrust + "/node-client-ca.crt", registryTrust + "/client-ca.crt",
			facts.NeedsOf(string(h.Files[facts.NodeConfig].Content)).CPUStateFile,
		}),
		Units: []string{h.NodeUnit(), "openvswitch", "dnsmasq", "NetworkManager"},
	}
}

func withRPMCopies(path string) []string { return []string{path, path + ".rpmnew", path + ".rpmsave"} }
