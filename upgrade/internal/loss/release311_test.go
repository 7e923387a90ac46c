package loss

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Each row has what OKD 3.11's API made of an object by itself, and beside it what only a person makes.
func TestWhat311LeavesIsNoLoss(t *testing.T) {
	named := func(kind, name string, fields ...[]byte) []byte {
		return stored("v1", kind, metav1.ObjectMeta{Name: name}, fields...)
	}
	written := func(format string, args ...any) []byte {
		for _, value := range state(t, fmt.Sprintf(format, args...)) {
			return value
		}
		return nil
	}
	trigger := func(fields ...[]byte) []byte {
		return named("BuildConfig", "app", nested(2, nested(1, nested(1, []byte("ImageChange")), nested(4, append(fields, nested(1))...))))
	}
	hostPath := func(fields ...[]byte) []byte {
		return named("PodSecurityPolicy", "logs", nested(2, nested(17, append(fields, nested(1, []byte("/var/log")))...)))
	}
	scc := func(name string, fields ...[]byte) []byte { return named(Constraints, name, fields...) }
	anySysctl := nested(24, []byte("*"))
	const (
		role       = `{kind: ClusterRole, metadata: {name: "system:node", labels: {%s}}, rules: [{verbs: [get], resources: [%s]}]}`
		stockLabel = "kubernetes.io/bootstrapping: rbac-defaults"
		reader     = `{kind: ClusterRole, metadata: {name: cluster-reader}, aggregationRule: %s, rules: [{verbs: [get], resources: [%s]}]}`
		definition = `{kind: CustomResourceDefinition, metadata: {name: a}, spec: {version: v1, %s}}`
		defaults   = `versions: [{name: v1, served: true, storage: true}%s], additionalPrinterColumns: [{name: Age, type: date, description: a, JSONPath: %s}]`
		created    = ".metadata.creationTimestamp"
		project    = `{kind: Namespace, metadata: {name: shop}, spec: {finalizers: [%s]}}`
		account    = `{kind: ServiceAccount, metadata: {namespace: %s, name: horizontal-pod-autoscaler}}`
	)
	defined := func(version, column string) []byte {
		return written(definition, fmt.Sprintf(defaults, version, column))
	}
	for name, c := range map[string]struct{ before, system, person []byte }{
		"a trigger":        {trigger(), trigger(integer(3, 0)), trigger(integer(3, 1))},
		"a host path":      {hostPath(), hostPath(integer(2, 0)), hostPath(integer(2, 1))},
		"escalation":       {scc("own"), scc("own", integer(23, 1)), scc("own", integer(23, 0))},
		"sysctls":          {scc("privileged"), scc("privileged", anySysctl), scc("privileged", nested(24, []byte("net.*")))},
		"another's":        {scc("own"), scc("own"), scc("own", anySysctl)},
		"a priority class": {nil, named("PriorityClass", "system-node-critical"), named("PriorityClass", "high")},
		"an account":       {nil, written(account, "kube-system"), written(account, "shop")},
		"finalizers":       {written(project, "openshift.io/origin, kubernetes, a/b"), written(project, "a/b, kubernetes"), written(project, "kubernetes")},
		"rules":            {written(role, "", "pods"), written(role, stockLabel, "pods, pods/status"), written(role, stockLabel, "pods, pods/exec")},
		"a version":        {written(definition, ""), defined("", created), defined(", {name: v2}", created)},
		"a column":         {written(definition, ""), defined("", created), defined("", ".spec.size")},
		"aggregation": {
			written(reader, "null", "pods"), written(reader, "{clusterRoleSelectors: [{}, {}]}", "pods, priorityclasses"),
			written(reader, "{clusterRoleSelectors: [{}, {}, {}]}", "pods, secrets"),
		},
	} {
		if got := verdict(t, "/k/o", c.before, c.system); got != "" {
			t.Errorf("%s: the system's write counts as a loss: %s", name, got)
		}
		if verdict(t, "/k/o", c.before, c.person) == "" {
			t.Errorf("%s: a person's write counts as no loss", name)
		}
	}
}
