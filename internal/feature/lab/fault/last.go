package fault

import (
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
)

var (
	beforeLast = requires("a lab at 3.9 or 3.10", func(c *blueprint.Cluster) bool { return c.Release != blueprint.LastRelease })
	needsNew   = requires("--release 3.10", func(c *blueprint.Cluster) bool { return c.Release == blueprint.NewRelease })
)

// againstLast do no harm until the cluster goes to 3.11.
var againstLast = []Fault{
	{Name: "removed-api-flag", On: Master, Effect: "The API has the flag storage-version, which 3.11 lacks", needs: beforeLast,
		inject: setting(masterConfig, []string{"v1"}, "kubernetesMasterConfig", "apiServerArguments", "storage-version")},
	{Name: "removed-gate", On: Master, Effect: "The controllers have the feature gate Accelerators, which 3.11 lacks", needs: beforeLast,
		inject: setting(masterConfig, []string{"Accelerators=false"}, "kubernetesMasterConfig", "controllerArguments", "feature-gates")},
	{Name: "removed-plugin", On: Master, Effect: "The master lists the admission plug-in InitialResources, which 3.11 lacks", needs: beforeLast,
		inject: setting(masterConfig, []string{"NamespaceLifecycle", "ServiceAccount", "InitialResources"}, "admissionConfig", "pluginOrderOverride")},
	{Name: "removed-kubelet-flag", On: Node, Effect: "The ConfigMap of the node's group was given enable-custom-metrics, which 3.11 lacks", needs: needsNew,
		inject: editGroup([]string{"true"}, "kubeletArguments", "enable-custom-metrics")},
	{Name: "renamed-kubelet-flag", On: Node, Effect: "The ConfigMap of the node's group was given a flag that 3.11 has renamed", needs: needsNew,
		inject: editGroup([]string{"net.core.somaxconn"}, "kubeletArguments", "experimental-allowed-unsafe-sysctls")},
	{Name: "late-rotation-gate", On: Node, Effect: "The ConfigMap of the node's group has the serving certificate's gate where 3.11 does not look", needs: needsNew,
		inject: editGroup([]string{"RotateKubeletClientCertificate=true", nodeconfig.ServingRotationGate + "=true"}, "kubeletArguments", "feature-gates")},
	{Name: "pod-sysctls", On: Cluster, Effect: "A Deployment sets a sysctl by an annotation, which 3.11 ignores", needs: beforeLast, inject: objects("sysctls.yaml")},
	{Name: "priority-class", On: Cluster, Effect: "A DeploymentConfig names a priority class that does not exist, so 3.11 refuses its pods", needs: beforeLast,
		inject: objects("priority.yaml")},
	{Name: "no-new-excluder", On: Cluster, Effect: "The repositories lack 3.11's Docker excluder", needs: beforeLast, inject: retireLastExcluder},
	{Name: "no-exact-tag", On: Cluster, Effect: "The registry has the tag v3.11, but not the build's own, which masters and kubelets ask for", needs: beforeLast,
		inject: each((*blueprint.Cluster).Nodes, withholdExactTag)},
}

func retireLastExcluder(s *scene) error {
	s.Mirror.Retire(func(p *rpm.Package) bool {
		return p.Name == s.Cluster.Product.Prefix+"-docker-excluder" && blueprint.Release(p.Version) == blueprint.LastRelease
	})
	return nil
}

func withholdExactTag(s *scene) error {
	exact := func(image string) bool { return strings.HasSuffix(image, ":v"+s.Cluster.Product.Last) }
	s.machine.Docker.Withhold(exact)
	s.machine.CRIO.Withhold(exact)
	return nil
}
