package fault

import (
	"slices"

	"github.com/okdup/okdup/internal/lab/apiserver"
	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/gluster"
)

const enableSelfHeal = "oc get pods --all-namespaces -l glusterfs-node=pod --no-headers | " +
	"while read -r project pod rest; do oc exec -n $project $pod -- gluster volume heal " + gluster.DatabaseVolume + " enable; done"

var (
	needsGluster = requires("GlusterFS in pods on two nodes or more", func(c *blueprint.Cluster) bool { return slices.ContainsFunc(c.Gluster, replicatedPods) })
	needsLogging = requires("logging", func(c *blueprint.Cluster) bool { return len(c.Elasticsearch.Members) > 0 })
)

var addOnStrikes = []Fault{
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
