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

// TryNodeConfigs tries each distinct configuration that some hosts will get, once, and all on one host.
// first, unless it is nil, returns the bootstrap configuration of a node that follows no group yet.
func TryNodeConfigs(hosts func(Input) []*facts.Host, first func(Input) []byte) Step {
	return Step{Name: "try-node-configs", Title: "Have OpenShift validate each new node configuration", Guard: true,
		Changes: func(in Input) ([]change.Change, error) {
			// A run without the API only finishes the turns that were interrupted.
			if in.API == nil {
				return nil, nil
			}
			configs, err := configsOf(in, hosts(in), first)
			if len(configs) == 0 || err != nil {
				return nil, err
			}
			try := change.TryNodeConfigs{Configs: configs, On: validatingHost(in)}
			if try.On != nil && !try.On.HasPackagesOf(in.Release) {
				try.Image = in.Images().Node
			}
			return []change.Change{try}, nil
		},
	}
}

func configsOf(in Input, hosts []*facts.Host, first func(Input) []byte) (configs distinctConfigs, _ error) {
	type kind struct{ group, own string }
	seen := map[kind]bool{}
	for _, h := range hosts {
		group, defined := in.GroupOf(h)
		key := kind{group: group.Name}
		if h.ConfigMapName() == "" {
			key.own = facts.WithoutNodeIdentity(h.Files[facts.NodeConfig].Content)
		}
		if !defined || seen[key] {
			continue
		}
		seen[key] = true
		if err := configs.add("the configuration of the group "+group.Name, []byte(group.Data[nodegroup.NodeConfigKey])); err != nil {
			return nil, err
		}
		if h.ConfigMapName() != "" || first == nil {
			continue
		}
		in.Host = h
		if content := first(in); content != nil {
			if err := configs.add("the bootstrap copy of "+h.Name+"'s configuration", content, "servingInfo.namedCertificates"); err != nil {
				return nil, err
			}
		}
	}
	return configs, nil
}

// validatingHost prefers a host with the programs installed to one that has pulled their image.
func validatingHost(in Input) *facts.Host {
	installed := func(h *facts.Host) bool { return h.HasPackagesOf(in.Release) && h.Job() == "" }
	pulled := func(h *facts.Host) bool {
		return CanPullAhead(h) && in.Journal.Has(journal.StepDone, downloadName, h.Name)
	}
	nodes := in.Nodes()
	for _, able := range []func(*facts.Host) bool{installed, pulled} {
		if i := slices.IndexFunc(nodes, able); i >= 0 {
			return nodes[i]
		}
	}
	return nil
}

// hostSpecificKeys are left out of the trial: they differ from node to node, or name files on the node's own host.
// The plan's checks cover them.
var hostSpecificKeys = []string{"nodeName", "kubeletArguments.node-labels", "podManifestConfig", "proxyArguments.config"}

type distinctConfigs []change.NodeConfig

func (d *distinctConfigs) add(name string, content []byte, unread ...string) error {
	document, err := yamledit.Parse([]byte(facts.WithoutNodeIdentity(content)))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, key := range slices.Concat(hostSpecificKeys, unread) {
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
