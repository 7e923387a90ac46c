package steps

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file makes a node of a bare host. Until the sync pod has run there, each run repeats every step: a host that
// takes no pods loses nothing by that.

// JoinTurn is the stage in which hosts join. standing tells a new node from one in the place of a lost machine.
func JoinTurn(on func(*facts.Host) bool, standing facts.Standing) Stage {
	setUp := When(settingUp, claimHost(standing), joinRepositories, installNode, configureHost, RegistryLogin, startServices, issueCredentials)
	turn := slices.Concat(setUp, When(notJoined, startNewNode, markNewNode, openNode(standing)))
	if standing == facts.Replacing {
		turn = slices.Insert(turn, 0, clearLostNode)
	}
	return Stage{ID: "join", Phase: Nodes, Pace: OneThenTogether, On: on, Steps: turn, NeedsAPI: true}
}

func (in Input) intake() *facts.Intake { return in.Answers.Intakes[in.Host.Name] }

// notJoined is false for a host that could not be asked, which the checks refuse.
func notJoined(in Input) bool {
	return !in.NodeDone(in.Host) && in.intake() != nil && in.intake().Err == nil
}

func settingUp(in Input) bool {
	return notJoined(in) && (!in.Host.Arriving() || !in.Host.NodeConverted())
}

// CreateGroups creates the ConfigMaps that some hosts' groups still lack, and changes no other.
func CreateGroups(hosts []*facts.Host) Step {
	return Step{Name: "node-groups", Title: "Create the new groups' ConfigMaps", ReadsAPI: true,
		Changes: func(in Input) (changes []change.Change, _ error) {
			for _, group := range in.Groups() {
				_, exists := in.API.ConfigMaps[group.Name]
				if !exists && slices.ContainsFunc(hosts, func(h *facts.Host) bool { return h.Group == group.Name }) {
					write := mergeGroup(kube.ConfigMap{}, group)
					changes = append(changes, change.CreateObject{Ref: write.Ref, JSON: write.Patch, Content: groupObject(group, nil)})
				}
			}
			return changes, nil
		},
	}
}

// The Node stays, and so keeps its labels, taints, subnet and egress IPs. The copy is for a cloud, whose kubelet may make it anew.
var clearLostNode = Step{Name: "clear-node", Title: "Cordon the Node, and clear it of the lost machine's pods",
	Changes: func(in Input) ([]change.Change, error) {
		if !notJoined(in) || in.Host.Arriving() {
			return nil, nil
		}
		return []change.Change{change.CordonNode(in.Host.Kubelet.NodeName), change.SaveNode{}, change.ClearNode{}}, nil
	},
}

func claimHost(standing facts.Standing) Step {
	return Step{Name: "claim-host", Title: "Write the node's first configuration",
		Changes: func(in Input) (changes []change.Change, _ error) {
			h := in.Host
			config, err := firstConfig(in)
			if err != nil {
				return nil, err
			}
			if !h.Arriving() {
				changes = append(changes,
					change.RemoveFiles{facts.NodeConfig, facts.NodeKubeconfig, facts.BootstrapKubeconfig, facts.NodeCertificates, facts.NodeClientCA, facts.CNIConfig},
					overwrite(facts.StandingFile, in.StandingNote(standing), 0o600, "a note that the host is "+string(standing)))
			}
			changes = append(changes, change.Exec("mkdir", "-p", "-m", "0700", path.Dir(facts.NodeDir), facts.NodeDir), config)
			if h.NameOverride != "" {
				changes = append(changes, overwrite(facts.NameOverride, []byte(h.Kubelet.NodeName+"\n"), 0o644, "the node's name"))
			}
			return slices.Concat(changes, iptablesRules(in), copyFromModel(in, neededByYum), []change.Change{change.Exec("update-ca-trust", "extract")}), nil
		},
	}
}

// firstConfig is the group's own, since labels, taints and limits count only as the kubelet registers.
func firstConfig(in Input) (change.Change, error) {
	document, err := yamledit.Parse([]byte(in.intake().Config))
	if err != nil {
		return nil, fmt.Errorf("the configuration of %s: %w", in.Host.Group, err)
	}
	config := &YAMLEdits{Document: document, Made: []string{"the configuration of " + in.Host.Group}}
	config.SetList("kubeletArguments.register-schedulable", "false")
	if in.Host.NameOverride != "" {
		config.SetText(yamledit.At("nodeName"), in.Host.Kubelet.NodeName)
	}
	content, err := config.Bytes()
	return overwrite(facts.BootstrapNodeConfig, content, 0o600, config.Made...), cmp.Or(config.Err, err)
}

// joinRepositories adds OKD's own repository only if the operator names a mirror. Otherwise the model's files lead to the packages.
var joinRepositories = Step{Name: Repositories.Name, Title: Repositories.Title,
	Changes: func(in Input) ([]change.Change, error) {
		h, wanted := *in.Host, *in.Host.Host
		wanted.OriginRepo = wanted.OriginRepo && in.Settings.RepositoryURL != ""
		h.Host, h.Files = &wanted, maps.Clone(h.Files)
		// A plan is made before those files are copied.
		for _, file := range copiedFiles(in.intake(), neededByYum) {
			if !h.Files[file].Exists() {
				h.Files[file] = in.intake().Has.Files[file]
			}
		}
		in.Host = &h
		return Repositories.Changes(in)
	},
}

// Builds need Docker on a CRI-O host too.
func usesDocker(in Input) bool { return !in.Host.CRIO() || in.intake().Model.NeedsDocker() }

func needsClock(in Input) bool { return in.intake().Clock && !in.intake().KeepsTime }

var installNode = Step{Name: "install-node", Title: "Install the masters' build, and the container runtime",
	Changes: func(in Input) ([]change.Change, error) {
		install := InstallNodePackages(in)
		install.Fetch = true
		install.With = append([]string{"conntrack-tools", "dnsmasq", "nfs-utils", "skopeo", "tuned", "yum-utils"}, in.intake().Has.Packages...)
		if needsClock(in) {
			install.With = append(install.With, "chrony")
		}
		if usesDocker(in) {
			install.With = append(install.With, "docker-"+settings.OldestDocker+"*")
		}
		if in.Host.CRIO() {
			install.With = append(install.With, "cri-o-"+in.Release.Kubernetes+"*", "cri-tools")
		}
		if firewall := firewallOf(in.intake()); firewall != "" {
			install.With = append(install.With, firewallPackages[firewall])
		}
		for _, excluder := range in.Host.Excluders {
			install.With = append(install.With, excluder+"-"+in.Release.Name+"*")
		}
		return []change.Change{install}, nil
	},
}

var startServices = Step{Name: "start-services", Title: "Start DNS and the container runtime, and pull the images",
	Changes: func(in Input) ([]change.Change, error) {
		changes := slices.Concat([]change.Change{change.Exec("systemctl", "daemon-reload")}, running("dnsmasq", "tuned"), resolveThroughDNSMasq(in))
		changes = append(changes, running(in.intake().Has.Services...)...)
		if needsClock(in) {
			changes = append(changes, running("chronyd")...)
		}
		if usesDocker(in) {
			changes = append(changes, running("docker")...)
		}
		if in.Host.CRIO() {
			changes = slices.Concat(changes, ConfigureCRIO(in), running("cri-o"))
		}
		return append(changes, change.PullNewImages{PullImages: in.intake().Images}), nil
	},
}

// running enables units, and has them read their configuration afresh.
func running(units ...string) (changes []change.Change) {
	for _, unit := range units {
		changes = append(changes, change.Unit{Verb: "enable", Name: unit}, change.Unit{Verb: "restart", Name: unit})
	}
	return changes
}

var issueCredentials = Step{Name: "issue-credentials", Title: "Give the node credentials of its own",
	Changes: func(in Input) ([]change.Change, error) {
		if in.Host.Arriving() && in.Host.Files[facts.BootstrapKubeconfig].Exists() {
			return nil, nil
		}
		return []change.Change{change.IssueCredentials{Endpoint: in.intake().Model.APIEndpoint()}}, nil
	},
}

var startNewNode = Step{Name: "start-node", Title: "Start the kubelet, and prove the node",
	Changes: func(in Input) ([]change.Change, error) {
		unit := in.Host.NodeUnit()
		return []change.Change{
			change.Unit{Verb: "enable", Name: unit},
			// The kubelet may not report that it is ready before its certificate is approved.
			change.Unit{Verb: "start", Name: unit, Background: true},
			change.AdmitNewNode{},
			// This proves that the node also starts from the file that the sync pod has written.
			change.Unit{Verb: "restart", Name: unit},
			change.AdmitNewNode{AdmitNode: change.AdmitNode{Restarted: true}},
		}, nil
	},
}

// markNewNode also notes as okdup's the taints that the kubelet has registered with, so that a rollout can take them off again.
var markNewNode = TaintsAndLabelsTaking(func(in Input) nodegroup.Marks {
	wanted, _ := in.WantedMarks(in.Host) // without a group there are none
	return wanted
})

func openNode(standing facts.Standing) Step {
	return Step{Name: "open-node", Title: "Let pods onto the node",
		Changes: func(in Input) (changes []change.Change, _ error) {
			switch {
			case standing == facts.Replacing:
				changes = []change.Change{change.RestoreNode{Release: in.Release}, change.Uncordon{}}
			case in.intake().Schedulable:
				changes = []change.Change{change.OpenNode{}}
			}
			return append(changes, change.RemoveFiles{facts.StandingFile}), nil
		},
	}
}
