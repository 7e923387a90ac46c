package observe

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// addedIn311 is what 3.11 stores and 3.10 cannot keep. Every other kind and field is stored alike by both.
var addedIn311 = []addedTo{
	{kube.Pods, inPod("")},
	{kube.ResourceOf("v1", "PodTemplate", "podtemplates"), inPod("template.")},
	{kube.ReplicationControllers, inPod("spec.template.")},
	{kube.DeploymentConfigs, inPod("spec.template.")},
	{kube.Deployments, inPod("spec.template.")},
	{kube.DaemonSets, inPod("spec.template.")},
	{kube.ResourceOf("apps/v1", "ReplicaSet", "replicasets"), inPod("spec.template.")},
	{kube.ResourceOf("apps/v1", "StatefulSet", "statefulsets"), inPod("spec.template.")},
	{kube.ResourceOf("batch/v1", "Job", "jobs"), inPod("spec.template.")},
	{kube.ResourceOf("batch/v1beta1", "CronJob", "cronjobs"), inPod("spec.jobTemplate.spec.template.")},

	{kube.ResourceOf("scheduling.k8s.io/v1beta1", "PriorityClass", "priorityclasses"), []addition{
		{stock: isSystemClass, effect: "not served; it stays in etcd for the next upgrade"},
	}},
	{constraints, []addition{
		{path: "allowPrivilegeEscalation", matters: is(false), effect: "dropped, so its pods may escalate their privileges"},
		{path: "defaultAllowPrivilegeEscalation", matters: is(false), effect: "dropped, so its pods may escalate their privileges"},
		{path: "allowedUnsafeSysctls", stock: isStockPrivilege, effect: "dropped"},
		{path: "forbiddenSysctls", effect: "dropped, so its pods may set those sysctls"},
	}},
	{kube.ResourceOf("policy/v1beta1", "PodSecurityPolicy", "podsecuritypolicies"), []addition{
		{path: "spec.allowedUnsafeSysctls", effect: "dropped"},
		{path: "spec.forbiddenSysctls", effect: "dropped, so its pods may set those sysctls"},
		{path: "spec.allowedHostPaths.readOnly", effect: "dropped, so its pods may write to that path"},
	}},
	{kube.ResourceOf("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "customresourcedefinitions"), []addition{
		{path: "spec.versions", matters: hasSeveral, effect: "dropped: only the first version is served, and objects stored at another cannot be updated"},
		{path: "spec.subresources", gate: "CustomResourceSubresources", effect: "dropped, so /status and /scale are not served"},
		{path: "spec.additionalPrinterColumns.JSONPath", matters: isNot(".metadata.creationTimestamp"), effect: "dropped"},
		{path: "spec.validation", mark: "additionalProperties", matters: closesProperties, invalid: true, effect: "additionalProperties may not be false, " + refused},
	}},
	{kube.ResourceOf("build.openshift.io/v1", "BuildConfig", "buildconfigs"), []addition{
		buildInputs,
		{path: "spec.triggers.imageChange.paused", effect: "dropped, so a new image starts a build"},
	}},
	{kube.ResourceOf("build.openshift.io/v1", "Build", "builds"), []addition{buildInputs}},
	{kube.PersistentVolumes, []addition{
		{path: "spec.cinder.secretRef", effect: "dropped"},
		{path: "spec.nodeAffinity.required.nodeSelectorTerms.matchFields", effect: "dropped, which changes the nodes that may mount it"},
		{path: "spec.local.path", matters: isRelative, invalid: true, effect: "must be absolute, " + refused},
	}},
	{kube.ResourceOf("v1", "PersistentVolumeClaim", "persistentvolumeclaims"), []addition{
		{path: "status.conditions", gate: "ExpandPersistentVolumes", effect: "the resizing is not finished"},
	}},
	{kube.ResourceOf("storage.k8s.io/v1", "StorageClass", "storageclasses"), []addition{
		{path: "allowVolumeExpansion", gate: "ExpandPersistentVolumes", effect: "dropped, so its claims cannot grow"},
		{path: "allowedTopologies", effect: "dropped, so its volumes are made in any zone"},
	}},
	{kube.ResourceOf("v1", "ResourceQuota", "resourcequotas"), []addition{{path: "spec.scopeSelector", effect: widerQuota}}},
	{kube.ResourceOf("quota.openshift.io/v1", "ClusterResourceQuota", "clusterresourcequotas"), []addition{{path: "spec.quota.scopeSelector", effect: widerQuota}}},
	{kube.Nodes, []addition{{path: "spec.configSource.configMap", effect: "dropped"}}},
	{kube.ResourceOf("network.openshift.io/v1", "HostSubnet", "hostsubnets"), []addition{
		{path: "egressCIDRs", effect: "dropped, so egress IPs no longer move to a node that is up"},
	}},
	{kube.ResourceOf("network.openshift.io/v1", "ClusterNetwork", "clusternetworks"), []addition{
		{path: "vxlanPort", matters: isNot(4789.0), effect: "dropped, so the nodes use port 4789"},
	}},
}

const (
	refused    = "so every update of the object is refused"
	widerQuota = "dropped, so the quota counts every pod"
)

var buildInputs = addition{path: "spec.source.configMaps", effect: "dropped, so builds lack those files"}

// inPod is the additions to a pod, or to the template of one that starts at a path.
func inPod(at string) []addition {
	const affinity = "spec.affinity.nodeAffinity."
	return []addition{
		{path: at + "spec.priorityClassName", gate: "PodPriority", stock: isOwnPriority, effect: "dropped, so its pods have no priority"},
		{path: at + "spec.securityContext.sysctls", effect: "dropped, so its pods start without them"},
		{path: at + "spec.readinessGates", effect: "dropped, so its pods are ready without them"},
		{path: at + affinity + "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.matchFields", effect: "dropped, which changes the nodes that its pods may run on"},
		{path: at + affinity + "preferredDuringSchedulingIgnoredDuringExecution.preference.matchFields", effect: "dropped"},
		{path: at + "spec.volumes.cinder.secretRef", effect: "dropped"},
		{path: at + "spec.volumes.projected.sources.serviceAccountToken", effect: "dropped, so its pods lack that token"},
		{path: at + "spec.initContainers", mark: "hostPort", matters: shareHostPort, invalid: true, effect: "may not share a host port, " + refused},
		{path: at + "metadata.annotations", mark: runtimeProfile, matters: namesRuntimeProfile, invalid: true,
			effect: "the seccomp profile " + runtimeProfile + " is unknown, " + refused},
	}
}

func is(wanted any) func(any) bool   { return func(value any) bool { return value == wanted } }
func isNot(usual any) func(any) bool { return func(value any) bool { return value != usual } }
func isRelative(value any) bool      { return !path.IsAbs(fmt.Sprint(value)) }

func hasSeveral(versions any) bool { return len(valuesAt(versions, "name")) > 1 }

func isSystemPriority(name string) bool {
	return name == "system-node-critical" || name == "system-cluster-critical"
}

func isSystemClass(class kube.Meta, _ any) bool {
	return isSystemPriority(class.Name)
}

// isOwnPriority covers the static pods, and okdup's DaemonSets with their pods.
func isOwnPriority(object kube.Meta, class any) bool {
	if object.Annotations["kubernetes.io/config.mirror"] != "" {
		return true
	}
	own := func(set kube.Ref) bool {
		made := slices.Contains(object.OwnerReferences, kube.Owner{Kind: set.Resource.Kind, Name: set.Name, Controller: true})
		return object.Namespace == set.Namespace && (object.Name == set.Name || made)
	}
	return isSystemPriority(fmt.Sprint(class)) && slices.ContainsFunc(facts.NodeDaemonSets, own)
}

func isStockPrivilege(scc kube.Meta, sysctls any) bool {
	return scc.Name == "privileged" && spell(sysctls) == "[*]"
}

const runtimeProfile = "runtime/default"

func namesRuntimeProfile(value any) bool {
	annotations, _ := value.(map[string]any)
	for key, profile := range annotations {
		ofPod := key == "seccomp.security.alpha.kubernetes.io/pod"
		if profile == runtimeProfile && (ofPod || strings.HasPrefix(key, "container.seccomp.security.alpha.kubernetes.io/")) {
			return true
		}
	}
	return false
}

func shareHostPort(containers any) bool {
	taken := map[string]bool{}
	for _, ports := range valuesAt(containers, "ports") {
		list, _ := ports.([]any)
		for _, port := range list {
			number := valuesAt(port, "hostPort")
			address := fmt.Sprint(valuesAt(port, "protocol"), valuesAt(port, "hostIP"), number)
			if len(number) > 0 && taken[address] {
				return true
			}
			taken[address] = true
		}
	}
	return false
}

// closesProperties looks through a schema, at any depth.
func closesProperties(schema any) bool {
	switch schema := schema.(type) {
	case []any:
		return slices.ContainsFunc(schema, closesProperties)
	case map[string]any:
		for name, value := range schema {
			if name == "additionalProperties" && value == false || closesProperties(value) {
				return true
			}
		}
	}
	return false
}
