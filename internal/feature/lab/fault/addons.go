package fault

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/gluster"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/feature/lab/servicecatalog"
)

const brokerProject = "openshift-ansible-service-broker"

const enableSelfHeal = "oc get pods --all-namespaces -l glusterfs-node=pod --no-headers | " +
	"while read -r project pod rest; do oc exec -n $project $pod -- gluster volume heal " + gluster.DatabaseVolume + " enable; done"

var (
	needsGluster = requires("GlusterFS in pods on two nodes or more", func(c *blueprint.Cluster) bool { return slices.ContainsFunc(c.Gluster, replicatedPods) })
	needsLogging = requires("logging", func(c *blueprint.Cluster) bool { return len(c.Elasticsearch.Members) > 0 })
	needsBroker  = requires("the Ansible service broker", func(c *blueprint.Cluster) bool { return c.AnsibleBroker })
)

var addOnStrikes = []Fault{
	{Name: "migration-fails", On: Cluster, Effect: "The Ansible service broker's etcd has a record that cannot be migrated", needs: needsBroker, MendOnMaster: true,
		Mend: "oc annotate -n " + brokerProject + " pvc etcd " + servicecatalog.DamageAnnotation + "-", inject: func(s *scene) error {
			s.Store.OnWrite(func(e apiserver.Event) {
				if e.Resource == apiserver.Jobs && e.Object.Condition("Failed") != nil {
					s.strikes()
				}
			})
			return s.update(apiserver.PersistentVolumeClaims, brokerProject, "etcd", func(claim apiserver.Object) {
				claim.Set("a service instance cannot be read", "metadata", "annotations", servicecatalog.DamageAnnotation)
			})
		}},
	{Name: "heal-stuck", On: Cluster, Effect: "A GlusterFS volume stops healing as the first brick comes back", needs: needsGluster, Mend: enableSelfHeal, MendOnMaster: true,
		inject: func(s *scene) error {
			s.pool().OnReturn(func() {
				if s.strikes() {
					s.pool().DisableSelfHeal()
				}
			})
			return nil
		}},
}

var inAddOns = []Fault{
	{Name: "network-pods", On: Worker, Effect: "As half-upgraded, and the ovs DaemonSet has since been given another image", needs: upgradable, upgrades: true,
		inject: inTurn(halfUpgrades[0].inject, retagOVS)},
	{Name: "service-catalog", On: Cluster, Effect: "The Ansible service broker's etcd fits on no node", needs: needsBroker, inject: func(s *scene) error {
		return s.update(apiserver.DeploymentConfigs, brokerProject, "asb-etcd", func(config apiserver.Object) {
			config.Set(apiserver.Object{"type": "Recreate"}, "spec", "strategy")
			config.Set("retired", "spec", "template", "spec", "nodeSelector", "disk")
		})
	}},
	{Name: "registry-volume", On: Cluster, Effect: "The registry has one pod, on a GCE persistent disk", needs: needsRegistry,
		inject: inTurn(emptyRegistry, objects("registry-disk.yaml"), moveRegistryToDisk)},
	{Name: "registry-name", On: Cluster, Effect: "The masters know the registry by its address, and its certificate, which ends tomorrow, has no name", needs: needsRegistry,
		inject: inTurn(certifyRegistryAddress, each((*blueprint.Cluster).Masters, script("sed -i /^OPENSHIFT_DEFAULT_REGISTRY=/d /etc/sysconfig/$prefix-master-*")))},
	{Name: "router-template", On: Cluster, Effect: "The router has an HAProxy template of the site's own", needs: needsRouter,
		inject: router(func(config apiserver.Object) {
			container := config.List("spec", "template", "spec", "containers")[0]
			container.Set(append(container.List("env"), apiserver.Object{"name": "TEMPLATE_FILE", "value": "/var/lib/haproxy/conf/custom/haproxy-config.template"}), "env")
		})},
	{Name: "gluster-health", On: Cluster, Effect: "A GlusterFS volume has entries that do not heal", needs: needsGluster, Mend: enableSelfHeal, MendOnMaster: true,
		inject: func(s *scene) error { s.pool().DisableSelfHeal(); return nil }},
	{Name: "gluster-replicas", On: Cluster, Effect: "A GlusterFS volume keeps one copy of each file", needs: needsGluster,
		inject: func(s *scene) error { s.pool().AddUnreplicated("vol_scratch"); return nil }},
	{Name: "data-store", On: Cluster, Effect: "An Elasticsearch pod fits on no node", needs: needsLogging, inject: func(s *scene) error {
		logging := s.Cluster.Elasticsearch
		return s.update(apiserver.DeploymentConfigs, logging.Namespace, logging.Members[0], func(config apiserver.Object) {
			config.Set("retired", "spec", "template", "spec", "nodeSelector", "disk")
		})
	}},
}

func replicatedPods(pool blueprint.GlusterPool) bool { return pool.Native && len(pool.Hosts) > 1 }

func (s *scene) pool() *gluster.Pool {
	return s.Gluster[slices.IndexFunc(s.Cluster.Gluster, replicatedPods)]
}

func retagOVS(s *scene) error {
	return s.update(apiserver.DaemonSets, "openshift-sdn", "ovs", func(set apiserver.Object) {
		set.Remove("metadata", "annotations", "image.openshift.io/triggers")
		setImage(set, strings.Replace(s.NewImage("node"), ":v"+blueprint.NewRelease, ":v"+s.Cluster.Product.New, 1))
	})
}

func certifyRegistryAddress(s *scene) error {
	pair := s.CA.Issue(pki.Subject{CommonName: "172.30.0.2", Hosts: []string{"172.30.0.2"}, Server: true, Lifetime: 24 * time.Hour})
	return s.update(apiserver.Secrets, "default", "registry-certificates", func(secret apiserver.Object) {
		secret.Set(base64.StdEncoding.EncodeToString(pair.Cert), "data", "registry.crt")
		secret.Set(base64.StdEncoding.EncodeToString(pair.Key), "data", "registry.key")
	})
}

func moveRegistryToDisk(s *scene) error {
	return s.update(apiserver.DeploymentConfigs, "default", "docker-registry", func(config apiserver.Object) {
		for _, volume := range config.List("spec", "template", "spec", "volumes") {
			if volume.Str("name") == "registry-storage" {
				volume.Remove("emptyDir")
				volume.Set("registry-disk", "persistentVolumeClaim", "claimName")
			}
		}
	})
}
