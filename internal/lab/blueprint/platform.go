package blueprint

import (
	"cmp"
	"strings"

	"github.com/okdup/okdup/inventory"
)

// Login is the one account that a registry admits.
type Login struct{ Registry, User, Password string }

// AWSKeys stand in for an instance role.
type AWSKeys struct{ ID, Secret string }

// readPlatform follows readSources.
func (c *Cluster) readPlatform(vars *inventory.Host) {
	if user := vars.String("oreg_auth_user", ""); user != "" {
		registry, _, _ := strings.Cut(c.ImageFormat, "/")
		if !strings.ContainsAny(registry, ".:") {
			registry = map[bool]string{false: "docker.io", true: "registry.access.redhat.com"}[c.Product.Enterprise]
		}
		c.Login = &Login{cmp.Or(vars.String("oreg_host", ""), registry), user, vars.String("oreg_auth_password", "")}
	}
	switch c.CloudProvider {
	case "aws":
		c.AWSKeys = AWSKeys{oneLine(vars.String("openshift_cloudprovider_aws_access_key", "")), oneLine(vars.String("openshift_cloudprovider_aws_secret_key", ""))}
	case "gce":
		c.nameAfterInstances()
	default:
		c.CloudPassword = oneLine(vars.String("openshift_cloudprovider_"+c.CloudProvider+"_password", ""))
	}
}

// nameAfterInstances gives each node the first label of its name, as on GCE, unless two would then share one.
func (c *Cluster) nameAfterInstances() {
	named := map[string]*Host{}
	for _, h := range c.Nodes() {
		instance, _, _ := strings.Cut(h.NodeName, ".")
		named[instance] = h
	}
	for instance, h := range named {
		if len(named) == len(c.Nodes()) {
			h.NodeName = instance
		}
	}
}
