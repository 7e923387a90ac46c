package from39

import (
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Upgrade takes a cluster from 3.9 to 3.10. Whatever stops, restarts or converts does so in
// openshift-ansible's order, which is the one proven on real clusters.
var Upgrade = []steps.Stage{
	steps.OnCluster(steps.Prepare, steps.SnapshotToGoBack),
	steps.OnCluster(steps.Prepare, saveSCCs),
	steps.OnCluster(steps.Prepare, steps.SaveBaseline),
	steps.AllAtOnce(steps.Prepare, "archive-config", steps.EveryHost, steps.ArchiveConfig),
	steps.AllAtOnce(steps.Prepare, "try-ansible", steps.EveryNode, steps.TryAnsible),
	steps.AllAtOnce(steps.Prepare, "repositories", steps.EveryNode, steps.Repositories, steps.KeepPackages, steps.Excluders, steps.RegistryLogin, download),
	steps.OnCluster(steps.Prepare, tryNodeConfigs),
	steps.AllAtOnce(steps.Prepare, "try-master-config", steps.Masters, tryMasterConfig),
	steps.OnCluster(steps.Prepare, nodeGroups),
	steps.OnCluster(steps.Prepare, migrateEarly),

	steps.OneAtATime(steps.ControlPlane, "csr-signing", steps.Masters, csrSigning),
	steps.OnCluster(steps.ControlPlane, holdNodes),
	steps.OnCluster(steps.ControlPlane, steps.DaemonSets),
	convertNodes(steps.ControlPlane, steps.OneByOne, steps.Masters),
	steps.OnCluster(steps.ControlPlane, tryOnMasters),
	{ID: "etcd-pod", Phase: steps.ControlPlane, Pace: steps.OneByOne, On: etcdOnMasters, Halfway: etcdHalfway, Steps: []steps.Step{etcdPod}},
	steps.OnCluster(steps.ControlPlane, steps.MigrateBefore(servicesGone)),
	steps.OnCluster(steps.ControlPlane, vSphereRole),
	{ID: masterPodsID, Phase: steps.ControlPlane, Pace: steps.OneByOne, On: steps.Masters, Halfway: masterHalfway, Steps: steps.MasterTurn(admitted, masterPods)},
	steps.OnCluster(steps.ControlPlane, steps.ReconcileSCCs),
	steps.OnCluster(steps.ControlPlane, steps.MigrateAfter),
	steps.RenewNetworkTurn(steps.ControlPlane, steps.Masters),
	steps.OnCluster(steps.ControlPlane, steps.WebConsole),
	steps.OnCluster(steps.ControlPlane, steps.Routers),
	steps.OnCluster(steps.ControlPlane, steps.Registry),
	steps.OnCluster(steps.ControlPlane, imageStreams),
	steps.OnCluster(steps.ControlPlane, steps.SaveTemplates),
	steps.OnCluster(steps.ControlPlane, steps.LoadTemplates),
	steps.OnCluster(steps.ControlPlane, serviceCatalog),
	steps.OnCluster(steps.ControlPlane, ansibleBroker),
	steps.OnCluster(steps.ControlPlane, templateBroker),

	steps.RenewNetworkTurn(steps.Nodes, steps.Workers),
	convertNodes(steps.Nodes, steps.Rolling, steps.Workers),
}

const masterPodsID = "master-pods"

// admitted proves a node after a reboot, when it may still have a certificate to ask for.
var admitted = change.AdmitNode{Restarted: true}

func convertNodes(phase steps.Phase, pace steps.Pace, on func(*facts.Host) bool) steps.Stage {
	turn := steps.NodeTurn(drain, admitted, stopNode, updateRuntime, startRuntime, updateNode, bootstrapNode, nodeService, startNode, tuneNode)
	return steps.Stage{ID: "drain", Phase: phase, Pace: pace, On: on, Halfway: (*facts.Host).NodeHalfway, Steps: turn}
}

// Downgrade undoes Upgrade from any point, in the documented order: stop, packages, files, etcd, services.
// Without a snapshot to restore, only the hosts go back. leftOut names the converted Nodes that it does not reach.
func Downgrade(leftOut []string) []steps.Stage {
	return []steps.Stage{
		steps.OnCluster(steps.Rollback, steps.SnapshotEtcd),
		steps.AllAtOnce(steps.Rollback, "archive-config", steps.EveryHost, steps.When(restartsUnarchived, steps.ArchiveConfig)...),
		steps.AllAtOnce(steps.Rollback, "stage-snapshot", steps.Members, steps.StageSnapshot),
		steps.AllAtOnce(steps.Rollback, stopControlPlaneName, controlPlane, stopControlPlane),
		steps.AllAtOnce(steps.Rollback, stopAllName, steps.EveryNode, steps.When(rollsBackWithMasters, stopAll, returnPackages, returnFiles)...),
		steps.AllAtOnce(steps.Rollback, "restore-etcd", steps.Members, steps.RestoreEtcd),
		steps.AllAtOnce(steps.Rollback, "stop-stale-master", steps.Masters, stopStaleMaster),
		steps.AllAtOnce(steps.Rollback, "start-etcd", steps.Members, startEtcd),
		steps.AllAtOnce(steps.Rollback, "start-master", steps.Masters, startMaster),
		steps.OnCluster(steps.Rollback, clearUpgrade),
		steps.OnCluster(steps.Rollback, cordonLeftOut(leftOut)),
		steps.AllAtOnce(steps.Rollback, restartNodeName, plainNodes, steps.When(rollsBackWithMasters, restartNode, readmit)...),
		{ID: "await-storage", Phase: steps.Rollback, Pace: steps.OneByOne, On: (*facts.Host).Storage, Urgent: bricksAway, Steps: returnStorageNode},
		steps.OneAtATime(steps.Rollback, withdrawName, plainWorkers,
			steps.When(rollsBackAlone, steps.AfterDatabasesReady(withdraw), returnPackages, returnFiles, restartNode, readmit, steps.AwaitEvictedBack(withdraw))...),
	}
}

func etcdOnMasters(h *facts.Host) bool { return h.Etcd && h.Master }
func controlPlane(h *facts.Host) bool  { return h.Etcd || h.Master }
func plainNodes(h *facts.Host) bool    { return h.Node && !h.Storage() }
func plainWorkers(h *facts.Host) bool  { return h.Worker() && !h.Storage() }
func bricksAway(h *facts.Host) bool    { return h.BricksAway }

func servicesGone(_ *target.View, h *facts.Host) bool { return !h.Units[h.APIUnit()].Loaded() }
