package fault

import (
	"crypto/md5"
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/ansible"
	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

const checksumAnnotation = "node.openshift.io/md5sum"

var (
	needsGroups = requires("--release 3.10 or 3.11", (*blueprint.Cluster).Bootstrapped)
	needsOld    = requires("a lab at 3.9", func(c *blueprint.Cluster) bool { return !c.Bootstrapped() })
)

var inGroups = []Fault{
	{Name: "node-config-drift", On: Node, Effect: "The ConfigMap of the node's group was edited by hand", needs: needsGroups,
		inject: editGroup([]string{"7"}, "kubeletArguments", "event-qps")},
	{Name: "unmanaged-followers", On: Node, Effect: "The ConfigMap of the node's group lacks its labels, and a Node outside the inventory follows it", needs: needsGroups,
		inject: inTurn(editGroup([]string{}, "kubeletArguments", "node-labels"), addFollower)},
	{Name: "node-drift", On: Node, Effect: "The node's node-config.yaml was edited by hand", needs: needsGroups,
		inject: setting(nodeConfig, []string{"9"}, "kubeletArguments", "registry-qps")},
}

// editGroup changes one key in the ConfigMap of the host's group, and waits until its nodes run on that.
func editGroup(value any, path ...string) func(*scene) error {
	return func(s *scene) error {
		text, err := ansible.EditedYAML([]byte(s.groupConfig()), func(config apiserver.Object) { config.Set(value, path...) })
		if err != nil {
			return err
		}
		err = s.update(apiserver.ConfigMaps, "openshift-node", s.Host.Group, func(group apiserver.Object) { group.Set(string(text), "data", "node-config.yaml") })
		for _, h := range s.Cluster.Nodes() {
			if node := s.on(h); err == nil && h.Group == s.Host.Group {
				err = node.until("the sync pod", node.synced)
			}
		}
		return errors.Join(err, s.settle())
	}
}

func (s *scene) groupConfig() string {
	return s.Store.Get(apiserver.ConfigMaps, "openshift-node", s.Host.Group).Str("data", "node-config.yaml")
}

func (s *scene) synced() bool {
	own, err := s.machine.FS.ReadFile(nodeConfig)
	return err == nil && strings.HasPrefix(string(own), s.groupConfig()) && s.machine.Systemd.Active(s.Cluster.Product.Prefix+"-node.service") &&
		s.Store.Get(apiserver.Nodes, "", s.Host.NodeName).Annotation(checksumAnnotation) == fmt.Sprintf("%x", md5.Sum(own))
}

func addFollower(s *scene) error {
	node := apiserver.Object{"apiVersion": "v1", "kind": "Node", "metadata": apiserver.Object{"name": fmt.Sprintf("scaled-%d.example.com", s.Number())}}
	node.Set(fmt.Sprintf("%x", md5.Sum([]byte(s.groupConfig()))), "metadata", "annotations", checksumAnnotation)
	node.SetCondition("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
	_, err := s.admin.Create(node)
	return err
}
