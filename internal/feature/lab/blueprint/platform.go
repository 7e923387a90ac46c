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
			registry = c.Product.Registry(c.Release)
		}
		c.Login = &Login{cmp.Or(vars.String("oreg_host", ""), registry), user, vars.String("oreg_auth_password", "")}
	}
	for _, product := range []string{"external_openvswitch", "nsx", "aci", "nuage", "contiv"} {
		c.OwnOVS = c.OwnOVS || vars.Bool("openshift_use_"+product, false)
	}
	if !c.OpenShiftSDN() && vars.Bool("openshift_use_flannel", false) {
		c.NetworkPlugin = ""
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

// The Dockers that 3.9 was installed with.
const (
	OldDocker = "1.12.6"
	NewDocker = "1.13.1"
)

func (h *Host) readRuntime(vars *inventory.Host) {
	h.Containerized = vars.Bool("containerized", false)
	alone := vars.Bool("openshift_use_crio_only", false)
	h.CRIO = h.Node && (alone || vars.Bool("openshift_use_crio", false))
	switch {
	case alone && !h.Containerized:
	case strings.HasPrefix(vars.String("docker_version", ""), "1.12"):
		h.Docker = OldDocker
	default:
		h.Docker = NewDocker
	}
}

// ContainerImage is the image, without a tag, of a containerized host's "master", "node", "openvswitch" or "etcd".
func (p Product) ContainerImage(part string) string {
	if p.Enterprise {
		return cmp.Or(map[string]string{"master": "openshift3/ose", "etcd": "registry.access.redhat.com/rhel7/etcd"}[part], "openshift3/"+part)
	}
	return cmp.Or(map[string]string{"master": "openshift/origin", "etcd": "registry.fedoraproject.org/latest/etcd"}[part], "openshift/"+part)
}
