package lab

import (
	"encoding/json"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/inventory"
)

// MoreNodes is an INI section that lists so many new compute nodes. They take after the cluster's own,
// in turn, and so spread over the same groups and zones.
func MoreNodes(inv *inventory.Inventory, cluster *blueprint.Cluster, count int) string {
	var models []string
	for _, h := range cluster.Matching(cluster.DefaultSelector) {
		if !h.Master {
			models = append(models, likeness(inv.Host(h.Name)))
		}
	}
	if len(models) == 0 {
		models = []string{" openshift_node_group_name=node-config-compute"}
	}
	var text strings.Builder
	text.WriteString("[nodes]\n")
	for number, added := 1, 0; added < count; number++ {
		if name := fmt.Sprintf("compute%04d.lab.example", number); inv.Host(name) == nil {
			text.WriteString(name + models[added%len(models)] + "\n")
			added++
		}
	}
	return text.String()
}

// likeness spells out, for a host's line, what decides a node's labels and configuration.
func likeness(model *inventory.Host) string {
	words := []string{""}
	if group := model.String("openshift_node_group_name", ""); group != "" {
		words = append(words, "openshift_node_group_name="+shellescape.Quote(group))
	}
	for _, name := range []string{"openshift_node_labels", "openshift_node_kubelet_args"} {
		var value map[string]any
		if !model.Decode(name, &value) {
			continue
		}
		if text, err := json.Marshal(value); err == nil {
			words = append(words, name+"="+shellescape.Quote(string(text)))
		}
	}
	return strings.Join(words, " ")
}
