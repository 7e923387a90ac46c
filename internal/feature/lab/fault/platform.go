package fault

import (
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
)

var onPlatforms = []Fault{
	{Name: "registry-login", On: Node, Effect: "root's file of registry logins is cut short", Mend: "rm /root/.docker/config.json",
		inject: script(`echo '{"auths": {' >/root/.docker/config.json`),
		needs:  requires("oreg_auth_user", func(c *blueprint.Cluster) bool { return c.Login != nil })},
	{Name: "cloud-provider", On: Worker, Effect: "The node is set to another cloud provider than the masters",
		inject: setting(nodeConfig, []string{"cloudstack"}, "kubeletArguments", "cloud-provider")},
	{Name: "unsupported-cloud-provider", On: Node, Effect: "The node is set to use AWS, which the masters do not",
		inject: setting(nodeConfig, []string{"aws"}, "kubeletArguments", "cloud-provider"),
		needs:  requires("a cloud provider other than AWS, or none", func(c *blueprint.Cluster) bool { return c.CloudProvider != "aws" })},
	{Name: "cloud-files", On: Master, Effect: "The cloud provider's CA lies where no static pod sees it",
		inject: script(`cp /etc/origin/master/ca.crt /etc/cloud-ca.crt; for file in /etc/origin/cloudprovider/*.conf; do echo 'ca-file = /etc/cloud-ca.crt' >>"$file"; done`),
		needs:  requires("a cloud provider", func(c *blueprint.Cluster) bool { return c.CloudProvider != "" })},
	{Name: "network-plugin", On: Worker, Effect: "The node names another network plug-in than the masters",
		inject: setting(nodeConfig, "example/other", "networkConfig", "networkPluginName")},
	{Name: "unsupported-network-plugin", On: Node, Effect: "The node is set to a network plug-in that brings its own service proxy", inject: inTurn(
		setting(nodeConfig, "cni", "networkConfig", "networkPluginName"), script(`sed -i 's/^OPTIONS=.*/OPTIONS="--disable proxy"/' /etc/sysconfig/$prefix-node`))},
	{Name: "container-runtime", On: Worker, Effect: "The node is set to use Docker, where its group has CRI-O",
		inject: setting(nodeConfig, []string{"docker"}, "kubeletArguments", "container-runtime"), needs: onEveryNode("CRI-O", hasCRIO)},
	{Name: "flex-volumes", On: Node, Effect: "The node's container has a FlexVolume driver", inject: script("mkdir -p /etc/origin/kubelet-plugins/volume/exec/example.com~cifs"),
		needs: onEveryNode("containerized=true", func(h *blueprint.Host) bool { return h.Containerized })},
	{Name: "docker-upgrade", On: Node, Effect: "Docker is 1.12", inject: installOldDocker, needs: onEveryNode("Docker", hasDocker)},
	{Name: "docker", On: Node, Effect: "Docker is stopped", inject: script("systemctl stop docker"), needs: onEveryNode("Docker", hasDocker)},
	{Name: "crio", On: Node, Effect: "CRI-O is stopped", inject: script("systemctl stop cri-o"), needs: onEveryNode("CRI-O", hasCRIO)},
}

func hasCRIO(h *blueprint.Host) bool   { return h.CRIO }
func hasDocker(h *blueprint.Host) bool { return h.Docker != "" }

func onEveryNode(what string, has func(*blueprint.Host) bool) func(*blueprint.Cluster) string {
	return requires(what+" on every node", func(c *blueprint.Cluster) bool {
		return !slices.ContainsFunc(c.Nodes(), func(h *blueprint.Host) bool { return !has(h) })
	})
}

func installOldDocker(s *scene) error {
	if err := s.machine.Packages.Install(catalog.Docker(blueprint.OldDocker)); err != nil {
		return err
	}
	return inTurn(script("systemctl restart docker"), (*scene).settle)(s)
}
