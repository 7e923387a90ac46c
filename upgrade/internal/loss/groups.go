package loss

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// renderings are the groups' ConfigMaps as the inventory gives them.
type renderings struct {
	// clean is rendered over the snapshot's, and so has no later edit by hand.
	clean []nodegroup.ConfigMap
	// next is rendered over the present ones, and so keeps such edits.
	next []nodegroup.ConfigMap
}

func (c *comparison) render(objects map[ID]*object) []nodegroup.ConfigMap {
	if c.Render == nil {
		return nil
	}
	data, records := map[string]map[string]string{}, map[string]string{}
	for id, o := range objects {
		if id.Kind == "ConfigMap" && id.Namespace == nodegroup.Namespace {
			data[id.Name] = filesOf(o)
			records[id.Name] = o.meta.Annotations[nodegroup.RecordAnnotation]
		}
	}
	return c.Render(data, records)
}

func filesOf(configMap *object) map[string]string {
	files := map[string]string{}
	for name, content := range child(configMap.body, "data") {
		files[name], _ = content.(string)
	}
	return files
}

func ofNodeGroup(o *object) bool {
	return o.Namespace == nodegroup.Namespace && (o.annotated(nodegroup.RecordAnnotation) || o.labelled(facts.RenderedLabel))
}

// asRendered reports whether all that a group's ConfigMap has gained since the snapshot comes from the inventory.
func (c *comparison) asRendered(o *object) bool {
	files := filesOf(o)
	for i, clean := range c.groups.clean {
		if clean.Name != o.Name && !o.labelled(facts.RenderedLabel) {
			continue
		}
		if c.sameConfig(files, clean.Data) {
			return true
		}
		// The inventory has changed since okdup wrote the ConfigMap.
		if clean.Name == o.Name && clean.Record != o.meta.Annotations[nodegroup.RecordAnnotation] {
			return c.sameConfig(c.groups.next[i].Data, clean.Data)
		}
	}
	return false
}

// forgetRendering removes from a group's ConfigMap all that okdup writes.
func forgetRendering(o *object) {
	remove(o.body, "data")
	delete(o.meta.Annotations, nodegroup.RecordAnnotation)
	delete(o.meta.Labels, facts.RenderedLabel)
}

func (c *comparison) sameConfig(a, b map[string]string) bool {
	return same(c.settingsIn(a), c.settingsIn(b))
}

// fromFirstMaster are the settings that new groups copy from the first master's node. Its conversion has replaced the originals.
var fromFirstMaster = []string{"networkConfig.mtu", "dnsDomain", "volumeDirectory", "kubeletArguments.cloud-provider", "kubeletArguments.cloud-config"}

// settingsIn parses a group's files, without the settings whose original values can no longer be read from the cluster.
func (c *comparison) settingsIn(files map[string]string) tree {
	all := tree{}
	for name, content := range files {
		var parsed tree
		if err := yaml.Unmarshal([]byte(content), &parsed); err != nil || parsed == nil {
			all[name] = content
		} else {
			all[name] = parsed
		}
	}
	config, _ := all[nodegroup.NodeConfigKey].(tree)
	for _, group := range c.groups.clean {
		var record tree
		_ = yaml.Unmarshal([]byte(group.Record), &record) // okdup has just made it
		for _, path := range fromFirstMaster {
			if get(record, "config."+path) != nil {
				remove(config, path)
			}
		}
	}
	if c.SeveralRanges {
		remove(config, "proxyArguments.cluster-cidr")
	}
	// A rollout may put these in another order.
	for _, name := range []string{"node-labels", "feature-gates"} {
		if arguments := child(config, "kubeletArguments"); arguments != nil {
			pairs := strings.Split(strings.Join(texts(arguments, name), ","), ",")
			arguments[name] = slices.Sorted(slices.Values(pairs))
		}
	}
	return all
}
