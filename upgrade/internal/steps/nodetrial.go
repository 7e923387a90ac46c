package steps

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// tryNodeConfigs is a guard, and so also runs when a later phase is asked for with an inventory that has changed.
var tryNodeConfigs = Step{Name: "try-node-configs", Title: "Have OpenShift validate each new node configuration", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		return trial(in, in.Where(func(h *facts.Host) bool { return h.Node && !h.NodeConverted() }))
	},
}

// tryOnMasters makes up for that where CRI-O runs every node: 3.10's programs first come with the masters' packages.
var tryOnMasters = Step{Name: "try-for-workers", Title: "Have OpenShift validate the workers' new configurations", Expected: ifHostsNeedIt,
	Changes: func(in Input) ([]change.Change, error) {
		masters := in.Masters()
		hasDocker := slices.ContainsFunc(masters, func(h *facts.Host) bool { return !h.CRIO() })
		if hasDocker || slices.ContainsFunc(masters, (*facts.Host).MasterConverted) {
			return nil, nil
		}
		return tryNodeConfigs.Changes(in)
	},
}

func (r Rollout) tryConfigs() Step {
	step := tryNodeConfigs
	step.Changes = func(in Input) ([]change.Change, error) {
		var hosts []*facts.Host
		for _, move := range r.Moves {
			hosts = append(hosts, move.Host)
		}
		return trial(in, hosts)
	}
	return step
}

// trial tries each distinct configuration that the hosts will get, once, and all on one host.
func trial(in Input, hosts []*facts.Host) ([]change.Change, error) {
	// A run without the API only finishes the turns that were interrupted.
	if in.API == nil {
		return nil, nil
	}
	var configs distinctConfigs
	seen := map[[2]string]bool{}
	for _, h := range hosts {
		group, defined := in.GroupOf(h)
		kind := [2]string{group.Name, ""}
		if h.Follows() == "" {
			kind[1] = facts.Anonymous(h.Files[facts.NodeConfig].Content)
		}
		if !defined || seen[kind] {
			continue
		}
		seen[kind] = true
		if err := configs.add("the configuration of the group "+group.Name, []byte(group.Data[nodegroup.NodeConfigKey])); err != nil {
			return nil, err
		}
		if h.Follows() != "" {
			continue
		}
		in.Host = h
		// What keeps a node from having a copy is reported by the step that writes it.
		if _, content, err := bootstrapCopy(in); err == nil {
			if err := configs.add("the bootstrap copy of "+h.Name+"'s configuration", content, "servingInfo.namedCertificates"); err != nil {
				return nil, err
			}
		}
	}
	if len(configs) == 0 {
		return nil, nil
	}
	try := change.TryNodeConfigs{Configs: configs, On: validatingHost(in)}
	if try.On != nil && !try.On.HasTargetPackages() {
		try.Image = in.Images().Node
	}
	return []change.Change{try}, nil
}

// validatingHost prefers a host with the programs installed to one that has pulled their image.
func validatingHost(in Input) *facts.Host {
	installed := func(h *facts.Host) bool { return h.HasTargetPackages() && h.Job() == "" }
	pulled := func(h *facts.Host) bool {
		return canPullAhead(h) && in.Journal.Has(journal.StepDone, download.Name, h.Name)
	}
	nodes := in.Nodes()
	for _, able := range []func(*facts.Host) bool{installed, pulled} {
		if i := slices.IndexFunc(nodes, able); i >= 0 {
			return nodes[i]
		}
	}
	return nil
}

// ofOneHost are the keys that tell nodes apart, or name files of the node's own host. The plan has checked those.
var ofOneHost = []string{"nodeName", "kubeletArguments.node-labels", "podManifestConfig", "proxyArguments.config"}

type distinctConfigs []change.NodeConfig

func (d *distinctConfigs) add(name string, content []byte, unread ...string) error {
	document, err := yamledit.Parse([]byte(facts.Anonymous(content)))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, key := range slices.Concat(ofOneHost, unread) {
		document.Delete(yamledit.At(key))
	}
	content, err = document.Bytes()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if !slices.ContainsFunc(*d, func(known change.NodeConfig) bool { return known.Content == string(content) }) {
		*d = append(*d, change.NodeConfig{Name: name, Content: string(content)})
	}
	return nil
}
