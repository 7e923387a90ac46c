// Package steps is the upgrade procedure. A step is a pure function from facts to changes, and
// returns none when its work is done.
package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// To310 takes a cluster from 3.9 to 3.10. Whatever stops, restarts or converts does so in
// openshift-ansible's order, which is the one proven on real clusters.
var To310 = []Stage{
	onCluster(Prepare, snapshotEtcd),
	onCluster(Prepare, saveSCCs),
	onCluster(Prepare, saveBaseline),
	together(Prepare, everyHost, archiveConfig),
	together(Prepare, nodes, tryAnsible),
	together(Prepare, nodes, repositories, keepPackages, excluders, registryLogin, download),
	onCluster(Prepare, tryNodeConfigs),
	together(Prepare, masters, tryMasterConfig),
	onCluster(Prepare, nodeGroups),
	onCluster(Prepare, migrateEarly),

	oneByOne(ControlPlane, masters, csrSigning),
	onCluster(ControlPlane, holdNodes),
	onCluster(ControlPlane, daemonSets),
	oneByOne(ControlPlane, masters, convertNode...),
	onCluster(ControlPlane, tryOnMasters),
	oneByOne(ControlPlane, etcdOnMasters, etcdPod),
	onCluster(ControlPlane, migrateBefore),
	onCluster(ControlPlane, vSphereRole),
	oneByOne(ControlPlane, masters, masterPreHook, masterPods, whenSettled(rebootMaster), masterPostHook, awaitEvicted(rebootMaster)),
	onCluster(ControlPlane, reconcileSCCs),
	onCluster(ControlPlane, migrateAfter),
	oneByOne(ControlPlane, masters, renewNetwork, awaitEvicted(renewNetwork)),
	onCluster(ControlPlane, webConsole),
	onCluster(ControlPlane, routers),
	onCluster(ControlPlane, registry),
	onCluster(ControlPlane, imageStreams),
	onCluster(ControlPlane, saveTemplates),
	onCluster(ControlPlane, exampleTemplates),
	onCluster(ControlPlane, serviceCatalog),
	onCluster(ControlPlane, ansibleBroker),
	onCluster(ControlPlane, templateBroker),

	oneByOne(Nodes, workers, renewNetwork, awaitEvicted(renewNetwork)),
	rolling(Nodes, workers, convertNode...),
}

var convertNode = []Step{whenSettled(drain), thenStillDrained(nodePreHook), stopNode, updateRuntime, startRuntime, updateNode, bootstrapNode, nodeService, startNode, tuneNode, ifStillDrained(nodeHook), ifStillDrained(rebootNode), uncordon, awaitHeal, nodePostHook, awaitEvicted(drain)}

// Update takes a cluster from one build of 3.10 to a newer one, in the order of the same playbooks.
func Update(c *facts.Cluster, chosen func(*facts.Host) bool) []Stage {
	return []Stage{
		onCluster(Prepare, snapshotEtcd),
		onCluster(Prepare, saveBaseline),
		together(Prepare, everyHost, archiveConfig),
		together(Prepare, nodes, tryAnsible),
		together(Prepare, nodes, keepBuild, repositories, keepBuildFromMirror, excluders, registryLogin, download),

		onCluster(ControlPlane, daemonSetImages),
		oneByOne(ControlPlane, masters, updateBuild...),
		onCluster(ControlPlane, migrateBefore),
		oneByOne(ControlPlane, masters, masterPreHook, masterImages, whenSettled(rebootMaster), masterPostHook, awaitEvicted(rebootMaster)),
		onCluster(ControlPlane, reconcileSCCs),
		onCluster(ControlPlane, migrateAfter),
		onCluster(ControlPlane, webConsole),
		onCluster(ControlPlane, routers),
		onCluster(ControlPlane, registry),
		onCluster(ControlPlane, saveTemplates),
		onCluster(ControlPlane, exampleTemplates),
		onCluster(ControlPlane, catalogImages),

		rolling(Nodes, workers, updateBuild...),
		onCluster(Nodes, releaseDaemonSets(c, chosen)),
	}
}

var updateBuild = []Step{whenSettled(drainForBuild), thenStillDrained(nodePreHook), replaceBuild, proveBuild, ifStillDrained(nodeHook), ifStillDrained(rebootNode), uncordon, awaitHeal, nodePostHook, awaitEvicted(drainForBuild)}

// UndoUpdate undoes Update from any point, one host at a time, and leaves etcd's data alone. The API
// comes first, since all else needs it; the rest goes back in reverse, and so begins where an update stopped.
func UndoUpdate(c *facts.Cluster, chosen func(*facts.Host) bool) []Stage {
	return []Stage{
		onCluster(Rollback, snapshotEtcd),
		oneByOne(Rollback, masters, masterImages),
		onCluster(Rollback, daemonSetImages),
		rolling(Rollback, workers, returnBuild...),
		onCluster(Rollback, catalogImages),
		onCluster(Rollback, registry),
		onCluster(Rollback, routers),
		onCluster(Rollback, webConsole),
		oneByOne(Rollback, masters, returnBuild...),
		together(Rollback, nodes, returnExcluders),
		onCluster(Rollback, releaseDaemonSets(c, chosen)),
	}
}

var returnBuild = []Step{whenSettled(drainForBuild), replaceBuild, proveReturn, uncordon, awaitHeal, awaitEvictedBack(drainForBuild)}

// Reconfigure brings the nodes of an upgraded cluster to their groups' configuration. No node sees a
// configuration before one has proven it, and a group's own ConfigMap changes only while none follows it.
func Reconfigure(c *facts.Cluster, r Rollout) []Stage {
	return slices.Concat(
		[]Stage{
			onCluster(Prepare, snapshotEtcd),
			together(Prepare, nodes, archiveBeforeMove),
			onCluster(Prepare, r.tryConfigs()),
			onCluster(Prepare, quietGroups),
			onCluster(Prepare, r.publish()),
			onCluster(ControlPlane, at310(missingDaemonSets)),
			onCluster(ControlPlane, at310(saveTemplates)),
			onCluster(ControlPlane, at310(exampleTemplates)),
		},
		[]Stage{oneByOne(ControlPlane, masters, renewNetwork, awaitEvicted(renewNetwork)), oneByOne(Nodes, workers, renewNetwork, awaitEvicted(renewNetwork))},
		byGroup(c, whenSettled(drainForConfig), moveNode, uncordonAfterMove, awaitHeal, awaitEvicted(drainForConfig)),
		[]Stage{onCluster(Nodes, r.writeGroups())},
		byGroup(c, r.switchBack()),
		[]Stage{onCluster(Nodes, r.deleteRendered())},
	)
}

// Backup is the first two stages, on their own.
var Backup = []Stage{
	onCluster(BackingUp, snapshotEtcd),
	together(BackingUp, everyHost, archiveAll),
}

// To39 undoes To310 from any point, in the order of the documented downgrade: stop, packages, files,
// etcd, services. Without a snapshot to restore, only the hosts go back.
var To39 = []Stage{
	onCluster(Rollback, snapshotEtcd),
	together(Rollback, members, stageSnapshot),
	together(Rollback, controlPlane, stopControlPlane),
	together(Rollback, nodes, when(withTheRest, stopAll, returnPackages, returnFiles)...),
	together(Rollback, members, restoreEtcd),
	together(Rollback, masters, stopStaleMaster),
	together(Rollback, members, startEtcd),
	together(Rollback, masters, startMaster),
	onCluster(Rollback, clearUpgrade),
	onCluster(Rollback, cordonLeftOut),
	together(Rollback, plainNodes, when(withTheRest, restartNode, readmit)...),
	oneByOne(Rollback, storageNodes, returnStorageNode...),
	oneByOne(Rollback, plainWorkers, when(singly, whenStoresWhole(withdraw), returnPackages, returnFiles, restartNode, readmit, awaitEvictedBack(withdraw))...),
}
