package lab_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

// cell is what one operation's plan says of one fault: a finding, or else why it has none.
type cell struct {
	// check may name several, as in "a|b", of which one will do. Without a severity, an error or a warning will.
	check    string
	severity diag.Severity
	why      string
	// allowed are checks that may speak up although no finding is called for.
	allowed []string
	// unplanned marks a meeting that cannot be brought about.
	unplanned bool
}

func refused(check string) cell { return cell{check: check, severity: diag.Error} }
func warned(check string) cell  { return cell{check: check, severity: diag.Warning} }
func noted(check string) cell   { return cell{check: check, severity: diag.Info} }
func found(check string) cell   { return cell{check: check} }
func none(why string) cell      { return cell{why: why} }
func never(why string) cell     { return cell{why: why, unplanned: true} }

var notInLab = never("the lab cannot have the fault at this release")

func (c cell) despite(checks ...string) cell {
	c.allowed = slices.Concat(c.allowed, checks)
	return c
}

type cells map[operation]cell

// alike pairs the way to 3.11 and back with an update and its rollback, which restart and drain the same.
var alike = map[operation]operation{upgradingOn: updating, undoUpgradeOn: undoUpdating}

// of is an operation's own cell, or else that of the one alike.
func (c cells) of(op operation) cell {
	if own, stated := c[op]; stated {
		return own
	}
	return c[alike[op]]
}

// with replaces the cells of some operations.
func (c cells) with(replacement cell, operations ...operation) cells {
	replaced := maps.Clone(c)
	for _, op := range operations {
		replaced[op] = replacement
	}
	return replaced
}

func (c cells) despite(checks ...string) cells {
	replaced := cells{}
	for op, old := range c {
		replaced[op] = old.despite(checks...)
	}
	return replaced
}

// The reasons that several rows share.
const (
	converting      = "it matters only to the conversion from 3.9"
	oldKubeconfig   = "a kubelet of 3.10 does not use that file"
	noMasterRestart = "no API restarts"
	putBack         = "3.9's file is put back"
	wayOut          = "a rollback is the way out of trouble, and works without"
	blocked         = "the operation would not get past the fault, which a lab can only start with"
)

func every(c cell) cells {
	return cells{}.with(c, upgrading, updating, rollingOut, undoUpgrade, undoWorkers, undoUpdating, undoRollout)
}

func at39(c cell) cells { return every(notInLab).with(c, upgrading) }

func upgradeOnly(c cell, why string) cells { return every(none(why)).with(c, upgrading) }

func forward(c cell, why string) cells {
	return every(none(why)).with(c, upgrading, updating, rollingOut)
}

// written is for a fault in the API, which a restore of etcd discards.
func written(c cells) cells { return c.with(warned("data-loss"), undoUpgrade) }

// unhealthy stops whatever goes forward.
func unhealthy(check string) cells { return forward(refused(check), wayOut).despite(check) }

// installing stops what brings new packages and images.
func installing(check string) cells {
	return upgradeOnly(refused(check), "nothing new is installed").with(refused(check), updating).despite(check)
}

// draining concerns every operation but the restore of etcd. A rollback may make a warning of an error.
func draining(c cell) cells {
	return written(every(c).with(found(c.check), undoWorkers, undoUpdating, undoRollout))
}

// atRestart lies dormant on a master until its API or its controllers start again.
func atRestart(upgrade cell, check string) cells {
	others := upgradeOnly(upgrade, noMasterRestart).despite(strings.Split(check, "|")...)
	return others.with(refused(check), updating).with(found(check), undoUpgrade, undoUpdating)
}

// handEdit is in a node's file. From 3.10 on, a new sync pod or another ConfigMap would overwrite it.
func handEdit(upgrade cell) cells {
	return upgradeOnly(upgrade, putBack).with(refused("node-drift"), updating, rollingOut).with(found("node-drift"), undoUpdating, undoRollout)
}

// against311 is for what only 3.11 minds.
func against311(c cell) cells {
	return every(none("only 3.11 minds it")).with(c, upgradingOn).with(notInLab, undoUpgradeOn)
}

// inGroup is such a fault in a ConfigMap, where the other operations see a hand edit.
func inGroup(c cell) cells {
	return against311(c).despite("node-config-drift", "node-config-live").with(notInLab, upgrading)
}

var unanswered = forward(warned("pending-requests"), "no request is approved").despite("pending-requests")

type row struct {
	// fault is NAME or NAME@HOST.
	fault string
	cells cells
}

func (r row) name() string {
	name, _, _ := strings.Cut(r.fault, "@")
	return name
}

// sharedLab gets its rows' faults in order, and keeps them. So one that hides others comes last.
type sharedLab struct {
	name string
	// cluster is an inventory of the command's tests, and one-master.ini by default.
	cluster string
	// vars are added to the inventory, and upgradeVars for okdup alone.
	vars, upgradeVars []string
	// fromStart is for one fault that a lab can only start with. waivers and repoURL get an operation past it.
	fromStart bool
	waivers   []string
	repoURL   string
	rows      []row
}

var table = []sharedLab{
	{name: "masters-settings", vars: []string{"osm_default_node_selector=node-role.kubernetes.io/compute=true"}, rows: []row{
		{"audit-log", upgradeOnly(warned("audit-log"), noMasterRestart).with(found("audit-log"), updating).with(none(wayOut).despite("audit-log"), undoUpdating).with(none(putBack), undoUpgrade)},
		{"default-selector", upgradeOnly(warned("default-selector"), converting)},
		{"admission-order", upgradeOnly(warned("admission-order"), converting)},
		{"master-environment", upgradeOnly(refused("master-environment"), "3.10 has no units for the API and the controllers")},
		{"master-unit-loss", upgradeOnly(refused("master-unit-loss"), "3.10 has no units for the API and the controllers")},
		{"master-setting-loss", at39(refused("master-setting-loss"))},
		{"signing-duration", upgradeOnly(refused("signing-duration"), "no node gets new certificates").despite("signing-duration")},
		{"master-files", atRestart(warned("master-files"), "master-files|missing-file")},
		{"service-signer", upgradeOnly(warned("service-signer"), "the masters start without it").despite("service-signer").with(found("missing-file|service-signer"), undoUpgrade)},
		{"storage-backend", atRestart(refused("storage-backend"), "storage-backend").with(none(putBack).despite("storage-backend"), undoUpgrade)},
		{"loopback-identity", atRestart(refused("loopback-kubeconfig"), "loopback-kubeconfig")},
		{"master-setting", at39(refused("master-setting"))},
		{"master-health", at39(refused("master-health"))},
	}},
	{name: "nodes-settings", rows: []row{
		{"loose-labels", written(upgradeOnly(warned("loose-labels"), converting))},
		{"service-options", upgradeOnly(refused("service-options"), converting)},
		{"node-file-loss", upgradeOnly(refused("node-file-loss"), converting)},
		{"bootstrap-credentials@n2.test", upgradeOnly(refused("bootstrap-credentials"), oldKubeconfig)},
		{"other-node-certificate", upgradeOnly(warned("node-name"), oldKubeconfig)},
		{"node-config-loss", handEdit(refused("node-config-loss"))},
		{"unsupported-bootstrap", every(never("every node of 3.10 fetches its configuration")).with(refused("unsupported-bootstrap"), upgrading)},
		{"host-config", unhealthy("host-config").despite("empty-dir", "registry-storage", "node-drift")},
	}},
	{name: "hosts", rows: []row{
		{"memory-availability", installing("memory-availability")},
		{"kernel", installing("kernel")},
		{"clock-skew", installing("clock-skew")},
		{"node-dns", upgradeOnly(refused("node-dns"), "the node goes on as it is").despite("node-dns").with(found("node-dns"), updating)},
		{"kubelet-reach", at39(refused("kubelet-reach"))},
		{"api-name", at39(refused("api-name"))},
		{"repository-key", installing("repository-key").with(warned("repository-key"), updating).with(refused("repository-key"), upgradingOn)},
		{"docker-exec", upgradeOnly(refused("docker-exec"), "the node goes on as it is").despite("docker-exec").with(found("docker-exec"), updating)},
		{"disk-availability", installing("disk-availability")},
		{"image-availability", installing("image-availability")},
		{"dead-repository@n2.test", installing("repositories")},
		{"disk-full", every(refused("disk-space"))},
	}},
	{name: "certificates", rows: []row{
		{"custom-image", written(upgradeOnly(warned("custom-image"), "the router keeps what the site gave it").despite("custom-image"))},
		{"pending-requests", unanswered},
		{"renewal-due", unanswered.with(notInLab, upgrading)},
		{"forged-requests", unanswered.with(notInLab, upgrading)},
		{"etcd-space", upgradeOnly(warned("etcd-space"), "etcd is not restarted on that data").despite("etcd-space")},
		{"missing-file", atRestart(refused("missing-file"), "missing-file")},
		{"certificate-expiry", atRestart(refused("certificate-expiry"), "certificate-expiry")},
		{"loopback-kubeconfig", atRestart(refused("loopback-kubeconfig"), "loopback-kubeconfig")},
		{"signing-ca", atRestart(refused("signing-ca"), "signing-ca").with(refused("backup-file|signing-ca"), undoUpgrade)},
	}},
	{name: "objects", vars: []string{"openshift_hosted_registry_storage_kind=nfs"}, rows: []row{
		{"router-template", written(upgradeOnly(warned("router-template"), "the router keeps what the site gave it").despite("router-template"))},
		{"not-done", written(upgradeOnly(warned("not-done"), converting)).with(refused("autoscalers"), upgradingOn)},
		{"scc-drift", written(upgradeOnly(refused("scc-drift"), "it neither migrates nor reconciles objects").with(refused("scc-drift"), updating))},
		{"pod-presets", at39(refused("pod-presets"))},
		{"registry-name", every(never("the fault edits files that 3.10 lacks")).with(refused("registry-name"), upgrading)},
		{"node-selector", written(upgradeOnly(refused("node-selector"), "no label changes").with(refused("node-selector"), rollingOut, upgradingOn).with(found("node-selector"), undoRollout, undoUpgradeOn))},
		{"limit-range", written(upgradeOnly(refused("limit-range"), "it neither migrates nor reconciles objects").with(refused("limit-range"), updating))},
		{"network-room", written(upgradeOnly(refused("network-room"), "the network pods have their room already").despite("network-room"))},
		{"aggregated-api", written(upgradeOnly(refused("aggregated-api"), "it neither migrates nor reconciles objects").with(refused("aggregated-api"), updating))},
		{"unlisted-nodes", written(forward(warned("unlisted-nodes"), "the Node has no host that could go back").despite("unlisted-nodes"))},
		{"etcd-health", at39(refused("etcd-health"))},
	}},
	{name: "drains", rows: []row{
		{"slow-pods", draining(warned("slow-pods"))},
		{"no-room", draining(warned("no-room"))},
		{"deployer-pod", draining(warned("rollouts"))},
		{"bare-pods", draining(refused("bare-pods"))},
		{"pinned-budget", draining(refused("disruption-budget"))},
		{"empty-dir@n1.test", every(refused("empty-dir"))},
		{"emptydir-registry", every(refused("registry-storage"))},
		{"stuck-pods", draining(refused("stuck-pods"))},
	}},
	{name: "budgets", vars: []string{"openshift_hosted_registry_storage_kind=nfs"}, rows: []row{
		{"registry-volume", written(upgradeOnly(warned("registry-volume"), "the registry gets no other image").with(warned("registry-volume"), updating).with(found("registry-volume"), undoUpdating))},
		{"disruption-budget", draining(refused("disruption-budget"))},
		{"shared-budget@n1.test", draining(refused("shared-budget"))},
		{"cordoned", written(upgradeOnly(noted("cordoned"), "the node stays cordoned").despite("cordoned"))},
		{"node-ready", unhealthy("node-ready")},
	}},
	{name: "groups", rows: []row{
		{"outage", draining(warned("outage"))},
		{"node-config-drift@m1.test", forward(warned("node-config-drift"), "the group is not written").despite("node-config-drift").with(notInLab, upgrading)},
		{"node-drift", handEdit(notInLab)},
		{"unmanaged-followers@n2.test", written(forward(refused("unmanaged-followers"), "no group is written")).with(notInLab, upgrading).with(warned("unlisted-nodes"), updating).with(found("unmanaged-followers"), undoRollout, undoUpgradeOn)},
		{"node-name", written(unhealthy("node-name"))},
	}},
	{name: "removals", rows: []row{
		{"removed-api-flag", against311(refused("master-setting"))},
		{"removed-gate", against311(refused("master-setting"))},
		{"pod-sysctls", written(against311(refused("pod-sysctls")))},
		{"priority-class", written(against311(refused("priority-class")))},
		{"removed-plugin", against311(refused("master-setting")).with(warned("admission-order"), upgrading)},
		{"no-exact-tag", against311(refused("image-availability"))},
	}},
	{name: "kubelet-removals", rows: []row{
		{"renamed-kubelet-flag", inGroup(none("the flag gets its new name"))},
		{"late-rotation-gate", inGroup(none("the gates are joined"))},
		{"removed-kubelet-flag", inGroup(refused("node-config-flag"))},
	}},
	{name: "platforms", rows: []row{
		{"add-on-room", written(upgradeOnly(warned("add-on-room"), "the router has as many pods as before"))},
		{"cloud-provider", handEdit(refused("cloud-provider"))},
		{"unsupported-cloud-provider", handEdit(refused("cloud-provider"))},
		{"network-plugin", handEdit(refused("network-plugin"))},
		{"unsupported-network-plugin", handEdit(refused("unsupported-network-plugin"))},
		{"unsupported-crio", handEdit(refused("unsupported-crio")).despite("unsupported-crio")},
		{"unsupported-atomic@n2.test", unhealthy("unsupported-atomic")},
	}},
	{name: "packages", rows: []row{
		{"docker-upgrade@n2.test", forward(warned("no-effect"), "Docker stays as it is").despite("no-effect").with(warned("docker-upgrade"), upgrading)},
		{"etcd-version", at39(refused("etcd-version"))},
		{"release", unhealthy("release").with(refused("release|update-target"), updating)},
	}},
	{name: "docker", rows: []row{
		{"docker", unhealthy("node-ready").despite("docker").with(refused("docker"), upgrading)},
		{"connection@n2.test", every(refused("connection"))},
	}},
	{name: "no-package", rows: []row{
		{"unsupported-containerized", unhealthy("unsupported-containerized").with(refused("unsupported-containerized|update-target"), updating)},
	}},
	{name: "cri-o", cluster: "crio-groups.ini", rows: []row{
		{"container-runtime", handEdit(refused("container-runtime"))},
		{"crio", unhealthy("node-ready").despite("crio").with(refused("crio"), upgrading)},
	}},
	{name: "cloud", cluster: "cloud.ini", rows: []row{
		{"cloud-files", upgradeOnly(warned("cloud-files"), converting).despite("cloud-files")},
		{"registry-login", installing("image-availability").with(refused("registry-login"), upgrading)},
	}},
	{name: "containerized", cluster: "containerized.ini", upgradeVars: []string{"docker_version=1.13.1"}, rows: []row{
		{"flex-volumes", at39(refused("flex-volumes"))},
	}},
	{name: "three-masters", cluster: "three-masters.ini", rows: []row{
		{"htpasswd-users", upgradeOnly(warned("htpasswd-users"), converting).despite("htpasswd-users")},
		{"etcd-members", unhealthy("etcd-members").with(refused("etcd-members"), undoUpgrade)},
		{"one-cluster", unhealthy("one-cluster")},
	}},
	{name: "three-workers", cluster: "two-at-once.ini", rows: []row{
		{"batch-room", draining(warned("batch-room")).with(none("the workers go back one at a time").despite("batch-room"), undoWorkers)},
	}},
	{name: "logging", cluster: "storage.ini", rows: []row{
		{"data-store", draining(refused("data-store"))},
	}},
	{name: "catalog", cluster: "add-ons.ini", rows: []row{
		{"service-catalog", at39(refused("service-catalog"))},
	}},
	{name: "gluster-replicas", cluster: "storage.ini", fromStart: true, rows: []row{
		{"gluster-replicas", draining(warned("gluster-replicas")).with(none("nothing is drained"), undoUpgrade)},
	}},
	{name: "gluster-health", cluster: "storage.ini", fromStart: true, rows: []row{
		{"gluster-health", every(never(blocked)).with(refused("gluster-health"), upgrading, updating, rollingOut)},
	}},
	{name: "no-old-packages", fromStart: true, waivers: []string{"rollback-packages"}, rows: []row{
		{"no-old-packages", every(none("it needs no package of 3.9")).with(refused("rollback-packages"), upgrading, undoUpgrade, undoWorkers)},
	}},
	{name: "package-availability", fromStart: true, rows: []row{
		{"package-availability", installing("package-availability").with(refused("package-availability|rollback-packages"), updating).with(never(blocked), undoUpgrade, undoWorkers, undoUpdating)},
	}},
	{name: "no-new-excluder", fromStart: true, rows: []row{
		{"no-new-excluder", against311(refused("package-availability"))},
	}},
	{name: "retired-mirror", fromStart: true, repoURL: "https://mirror.example.com/okd/", rows: []row{
		{"retired-mirror", installing("repositories").with(never(blocked), undoUpgradeOn)},
	}},
	{name: "newer-build", fromStart: true, rows: []row{
		{"newer-build", every(none("a build that is offered harms nothing"))},
	}},
	{name: "os-updates", fromStart: true, rows: []row{
		{"os-updates", every(none("only a maintenance installs them"))},
	}},
	{name: "host-lost", fromStart: true, rows: []row{
		{"host-lost@n2.test", every(never("the lab leaves its pods on a lost node, so a budget blocks the operation")).with(warned("host-lost"), upgrading, updating, rollingOut)},
	}},
	{name: "bad-build", fromStart: true, rows: []row{
		{"bad-build", every(none("only running that build shows it")).with(never(blocked), undoUpdating)},
	}},
	{name: "stale-image", fromStart: true, rows: []row{
		{"stale-image", every(none("an upgrade or update pulls its images again, and it is verify that compares them"))},
	}},
	{name: "half-upgraded", fromStart: true, rows: []row{
		{"half-upgraded", at39(refused("way-back"))},
	}},
	{name: "half-upgraded-masters", fromStart: true, rows: []row{
		{"half-upgraded-masters", at39(refused("way-back"))},
	}},
	{name: "node-group-in-use", fromStart: true, rows: []row{
		{"node-group-in-use", at39(refused("node-group-in-use"))},
	}},
	{name: "network-pods", fromStart: true, rows: []row{
		{"network-pods", at39(warned("network-pods"))},
	}},
}
