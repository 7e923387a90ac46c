package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/rebuild"
)

// This file rebuilds a master or an etcd member. The host becomes a node first, then a master, and a member last.

// Rebuilding is the work on one host. Master and Member are nil where the host needs no such files.
type Rebuilding struct {
	Host   *facts.Host
	Master *rebuild.Master
	Member *rebuild.Member
	Donor  *facts.Host
	// Standing is Replacing if the cluster has the host's Node, and otherwise Joining.
	Standing facts.Standing
}

const hostReadyName, joinEtcdName = "host-ready", "join-etcd"

// JoiningEtcd reports whether an earlier run got as far as changing etcd's members.
func JoiningEtcd(log journal.State, h *facts.Host) bool {
	return log.Has(journal.TurnBegun, joinEtcdName, h.Name)
}

// Stages take the host from wherever an earlier run has left it.
func (r Rebuilding) Stages() []Stage {
	on := func(h *facts.Host) bool { return h.Name == r.Host.Name }
	stages := []Stage{OnCluster(Prepare, SnapshotEtcd)}
	var finish []Step
	switch {
	case r.Host.Standing() == facts.Joined:
		stages = append(stages, AllAtOnce(Prepare, "archive-config", on, ArchiveConfig))
	case r.Host.Node:
		join := JoinTurn(on, r.Standing)
		last := len(join.Steps) - 1
		finish, join.Steps = join.Steps[last:], When(notReady, append(join.Steps[:last:last], hostReady)...)
		stages = append(stages, join)
	default:
		finish = []Step{releaseHost}
		stages = append(stages, OneAtATime(Nodes, "prepare-member", on, When(notReady, prepareMember, hostReady)...))
	}
	if r.Master != nil {
		stages = append(stages, OneAtATime(Nodes, "rebuild-master", on, once(r.writeMaster()), once(r.startMaster())))
	}
	if r.Member != nil {
		stages = append(stages, OneAtATime(Nodes, joinEtcdName, on, once(r.writeMember()), r.joinEtcd()))
	}
	if finish != nil {
		stages = append(stages, OneAtATime(Nodes, "open-host", on, finish...))
	}
	return stages
}

func notReady(in Input) bool { return !in.Journal.Has(journal.StepDone, hostReadyName, in.Host.Name) }

var hostReady = Step{Name: hostReadyName, Title: "Note that the host is ready for the control plane",
	Changes: func(Input) ([]change.Change, error) { return []change.Change{change.Note{Name: hostReadyName}}, nil },
}

var releaseHost = Step{Name: "release-host", Title: "Note that the host is rebuilt",
	Changes: func(in Input) ([]change.Change, error) {
		if in.Host.Standing() == facts.Joined {
			return nil, nil
		}
		return []change.Change{change.RemoveFiles{facts.StandingFile}}, nil
	},
}

func writeAll(files ...rebuild.File) (changes []change.Change) {
	for _, file := range files {
		changes = append(changes, overwrite(file.Path, file.Content, file.Mode, file.Origin))
	}
	return changes
}

func (r Rebuilding) writeMaster() Step {
	return Step{Name: "master-files", Title: "Write the master's files",
		Changes: func(in Input) ([]change.Change, error) {
			folders := []string{"mkdir", "-p", "-m", "0700", facts.MasterDir, "/root/.kube"}
			changes := append([]change.Change{change.Exec(folders...)}, writeAll(r.Master.Files...)...)
			return append(changes, change.PullNewImages{PullImages: []string{in.FirstMaster().ControlPlane.Images[facts.APIManifest]}}), nil
		},
	}
}

func (r Rebuilding) startMaster() Step {
	return Step{Name: "start-master", Title: "Start the API and the controllers, and prove them",
		Changes: func(Input) ([]change.Change, error) {
			return append(writeAll(r.Master.Manifests...), change.AwaitService{Service: facts.MasterService}), nil
		},
	}
}

// prepareMember is for a host that is no node.
var prepareMember = Step{Name: "prepare-member", Title: "Give the host the other members' repositories, and open etcd's ports",
	Changes: func(in Input) ([]change.Change, error) {
		if in.intake() == nil || in.intake().Err != nil {
			return nil, nil
		}
		claim := overwrite(facts.StandingFile, in.StandingNote(facts.Replacing), 0o600, "a note that the host is "+string(facts.Replacing))
		changes := slices.Concat([]change.Change{claim}, iptablesRules(in), copyFromModel(in, neededByYum))
		if firewall := firewallOf(in.intake()); firewall != "" {
			changes = append(changes, change.InstallPackages{With: []string{firewallPackages[firewall]}, Fetch: true})
		}
		return append(changes, startFirewall(in)...), nil
	},
}

func (r Rebuilding) writeMember() Step {
	return Step{Name: "member-files", Title: "Write the member's files, and prove its software and its ports",
		Changes: func(Input) (changes []change.Change, _ error) {
			config, installs := r.Member.Config, r.Member.Manifest.Path == "" && r.Host.Standing() != facts.Joined
			if installs {
				changes = append(changes, change.InstallPackages{Names: []string{"etcd"}, Version: "-" + r.Donor.Packages["etcd"].Version, Fetch: true})
			} else if r.Host.Standing() != facts.Joined {
				changes = append(changes, change.PullNewImages{PullImages: []string{r.Donor.EtcdPodImage()}})
			}
			changes = append(changes, change.Exec("mkdir", "-p", "-m", "0700", facts.EtcdDir, config.DataDir()))
			changes = append(changes, writeAll(r.Member.Files...)...)
			if installs {
				changes = append(changes, r.giveToEtcd())
			}
			return append(changes, change.AwaitOpenPorts{URLs: append(strings.Split(config.PeerURLs(), ","), config.URL())}), nil
		},
	}
}

// giveToEtcd leaves the CA's key to root.
func (r Rebuilding) giveToEtcd() change.Change {
	chown := []string{"chown", "etcd:etcd", facts.EtcdDir, r.Member.Config.DataDir()}
	for _, file := range r.Member.Files {
		if strings.HasPrefix(file.Path, facts.EtcdDir+"/") && !facts.OnlyOnFirst(file.Path) {
			chown = append(chown, file.Path)
		}
	}
	return change.Exec(chown...)
}

func (r Rebuilding) joinEtcd() Step {
	return Step{Name: joinEtcdName, Title: "Add the member to etcd",
		Changes: func(in Input) ([]change.Change, error) {
			lost := slices.DeleteFunc(in.LostControlPlane(), func(h *facts.Host) bool { return !h.Etcd })
			join := change.JoinEtcd{
				Donor: r.Donor, Lost: append(lost, in.Host),
				Start: writeAll(r.Member.Manifest),
				Undo:  []change.Change{change.RemoveFiles{facts.EtcdManifest}, change.EndEtcdPod{}},
			}
			if unit := in.Host.EtcdUnit(); r.Member.Manifest.Path == "" {
				join.Start = []change.Change{change.Unit{Verb: "enable", Name: unit}, change.Unit{Verb: "start", Name: unit, Background: true}}
				join.Undo = []change.Change{change.Unit{Verb: "stop", Name: unit}}
			}
			return []change.Change{join}, nil
		},
	}
}
