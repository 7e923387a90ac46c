package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/inventory"
)

// Optional holds the components that only some clusters have.
type Optional struct {
	Gluster []GlusterPool
	// Elasticsearch and Cassandra have no members unless logging and metrics are installed.
	Elasticsearch, Cassandra DataStore
	ExtraRouters             []Router
	// The installer deploys these unless it is told not to. The lab does only if it is told to.
	Catalog, AnsibleBroker, TemplateBroker bool
}

// GlusterPool is the hosts of [glusterfs] or of [glusterfs_registry].
type GlusterPool struct {
	Name, Namespace string
	// Native pools run as pods, and the others as a service of each host.
	Native bool
	// Hosts are the members that are nodes. Addresses also has those outside the cluster, which never fail.
	Hosts     []*Host
	Addresses []string
}

// DataStore is a database whose members each have a controller of their own.
type DataStore struct {
	Namespace string
	// Members names the controllers.
	Members  []string
	Selector map[string]string
}

// Router is an entry of openshift_hosted_routers besides default/router. The lab chooses its ports.
type Router struct {
	Name, Namespace, Image string
	Port                   int
}

// RegistryDisk says whether the registry's volume is one that only one node can attach.
func (c *Cluster) RegistryDisk() bool {
	return c.RegistryStorage == "openstack" || c.RegistryStorage == "vsphere"
}

// PoolOf is the pool that a host serves, or nil.
func (c *Cluster) PoolOf(h *Host) *GlusterPool {
	if i := slices.IndexFunc(c.Gluster, func(pool GlusterPool) bool { return slices.Contains(pool.Hosts, h) }); i >= 0 {
		return &c.Gluster[i]
	}
	return nil
}

func (c *Cluster) readOptional(inv *inventory.Inventory, vars *inventory.Host) {
	const prefix = "openshift_storage_glusterfs_"
	c.readRouters(vars)
	c.readCatalog(vars)
	if c.RegistryDisk() {
		c.RegistryReplicas = 1
	}
	native := vars.Bool(prefix+"is_native", true)
	c.readPool(inv.Hosts("glusterfs"), GlusterPool{
		Name: objectName(vars, prefix+"name", "storage"), Namespace: objectName(vars, prefix+"namespace", "glusterfs"), Native: native,
	})
	c.readPool(inv.Hosts("glusterfs_registry"), GlusterPool{
		Name: objectName(vars, prefix+"registry_name", "registry"), Namespace: objectName(vars, prefix+"registry_namespace", "default"),
		Native: vars.Bool(prefix+"registry_is_native", native),
	})
	if vars.Bool("openshift_logging_install_logging", vars.Bool("openshift_hosted_logging_deploy", false)) {
		c.Elasticsearch = c.readStore(vars, "logging-es-data-master-", "openshift_logging_es_cluster_size", "openshift_logging_es_nodeselector")
		c.Elasticsearch.Namespace = objectName(vars, "openshift_logging_namespace", "logging")
	}
	if vars.Bool("openshift_metrics_install_metrics", vars.Bool("openshift_hosted_metrics_deploy", false)) {
		c.Cassandra = c.readStore(vars, "hawkular-cassandra-", "openshift_metrics_cassandra_replicas", "openshift_metrics_cassandra_nodeselector")
		c.Cassandra.Namespace = "openshift-infra"
	}
}

func (c *Cluster) readPool(members []*inventory.Host, pool GlusterPool) {
	if slices.ContainsFunc(c.Gluster, func(other GlusterPool) bool { return other.Name == pool.Name }) {
		pool.Name += "-2"
	}
	for _, member := range members {
		// A host has one glusterd, so it can be in only one pool.
		switch h := c.Host(member.Name); {
		case h != nil && h.Node && c.PoolOf(h) == nil:
			pool.Hosts, pool.Addresses = append(pool.Hosts, h), append(pool.Addresses, h.IP)
		case (h == nil || !h.Node) && !pool.Native:
			pool.Addresses = append(pool.Addresses, cmp.Or(dnsName(member.Name), hostAddress(member.Name), "storage.lab.example"))
		}
	}
	if len(pool.Hosts) > 0 {
		c.Gluster = append(c.Gluster, pool)
	}
}

func (c *Cluster) readStore(vars *inventory.Host, prefix, size, selector string) (store DataStore) {
	for i := range within(vars.Int(size, 0), 1, 9, 1) {
		store.Members = append(store.Members, fmt.Sprint(prefix, i+1))
	}
	if !vars.Decode(selector, &store.Selector) || len(c.Matching(store.Selector)) == 0 {
		store.Selector = nil
	}
	return store
}

func (c *Cluster) readRouters(vars *inventory.Host) {
	var listed []struct{ Name, Namespace, Images string }
	vars.Decode("openshift_hosted_routers", &listed)
	for i, entry := range listed {
		router := Router{Name: entry.Name, Namespace: cmp.Or(entry.Namespace, "default"), Image: c.Image("haproxy-router"), Port: 10080 + 2*i}
		if entry.Images != "" {
			router.Image = strings.NewReplacer("${component}", "haproxy-router", "${version}", c.Product.Tag(c.Release)).Replace(oneLine(entry.Images))
		}
		known := append(slices.Clone(c.ExtraRouters), Router{Name: "router", Namespace: "default"}, Router{Name: "docker-registry", Namespace: "default"})
		taken := slices.ContainsFunc(known, func(other Router) bool { return other.Name == router.Name && other.Namespace == router.Namespace })
		if c.Router && !taken && len(validation.IsDNS1123Label(router.Name))+len(validation.IsDNS1123Label(router.Namespace)) == 0 {
			c.ExtraRouters = append(c.ExtraRouters, router)
			c.OwnImages[router.Image] = cmp.Or(c.OwnImages[router.Image], "haproxy-router")
		}
	}
}

func (c *Cluster) readCatalog(vars *inventory.Host) {
	asked := vars.Bool("ansible_service_broker_install", false) || vars.Bool("template_service_broker_install", false)
	c.Catalog = vars.Bool("openshift_enable_service_catalog", asked)
	c.AnsibleBroker = c.Catalog && vars.Bool("ansible_service_broker_install", true)
	c.TemplateBroker = c.Catalog && vars.Bool("template_service_broker_install", true)
	for name, component := range map[string]string{
		"openshift_service_catalog_image": "service-catalog", "ansible_service_broker_image": "ansible-service-broker", "template_service_broker_image": "template-service-broker",
	} {
		if image := oneLine(vars.String(name, "")); image != "" {
			c.OwnImages[image] = component
		}
	}
}

// CatalogImage is the 3.9 image of the catalog or a broker, which the installer named without regard to oreg_url.
func (c *Cluster) CatalogImage(component string) string {
	switch {
	case c.Product.Enterprise:
		return "registry.access.redhat.com/openshift3/ose-" + component + ":v" + c.Product.Old
	case component == "ansible-service-broker":
		return "ansibleplaybookbundle/origin-ansible-service-broker:v" + OldRelease
	}
	return "docker.io/openshift/origin-" + component + ":v" + c.Product.Old
}

func objectName(vars *inventory.Host, setting, fallback string) string {
	if name := strings.TrimSpace(vars.String(setting, "")); len(name) < 40 && len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	return fallback
}
