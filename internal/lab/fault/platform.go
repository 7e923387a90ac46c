package fault

import "github.com/okdup/okdup/internal/lab/blueprint"

var onPlatforms = []Fault{
	{Name: "registry-login", On: Node, Effect: "root's file of registry logins is cut short", Mend: "rm /root/.docker/config.json",
		inject: script(`echo '{"auths": {' >/root/.docker/config.json`),
		needs:  requires("oreg_auth_user", func(c *blueprint.Cluster) bool { return c.Login != nil })},
	{Name: "cloud-provider", On: Worker, Effect: "The node is set to another cloud provider than the masters",
		inject: setting(nodeConfig, []string{"cloudstack"}, "kubeletArguments", "cloud-provider")},
	{Name: "cloud-files", On: Master, Effect: "The cloud provider's CA lies where no static pod sees it",
		inject: script(`cp /etc/origin/master/ca.crt /etc/cloud-ca.crt; for file in /etc/origin/cloudprovider/*.conf; do echo 'ca-file = /etc/cloud-ca.crt' >>"$file"; done`),
		needs:  requires("a cloud provider", func(c *blueprint.Cluster) bool { return c.CloudProvider != "" })},
}
