package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
)

// lists is an API that has these collections, and no others.
type lists map[string]json.RawMessage

func (l lists) Get(_ context.Context, path string, into any) error {
	collection, _, _ := strings.Cut(path, "?")
	if l[collection] == nil {
		return &kube.StatusError{Code: http.StatusNotFound}
	}
	return json.Unmarshal(l[collection], into)
}

// listed has a line for each object, with the last names of its fields.
func listed(t *testing.T, api lists, c *facts.Cluster) (lines []string) {
	t.Helper()
	fields, err := newerFields(t.Context(), api, c, release.V310)
	if err != nil {
		t.Fatal(err)
	}
	for i, f := range fields {
		if i == 0 || f.Object != fields[i-1].Object {
			lines = append(lines, f.Object.String()+":")
		}
		lines[len(lines)-1] += strings.TrimRight(" "+f.Field[strings.LastIndex(f.Field, ".")+1:], " ")
	}
	return lines
}

// The file has what OKD 3.11's API and controllers served, less some defaults. The list has those objects of it
// that OKD 3.10 then did not serve, changed or refused to update. An owner stands for its pods and revisions.
// The one exception is the claim: that 3.10 refuses its status was read in the source.
func TestNewerFieldsAreWhatOKD310Lost(t *testing.T) {
	text, err := os.ReadFile("testdata/served-by-3.11.json")
	var api lists
	if err != nil || json.Unmarshal(text, &api) != nil {
		t.Fatal("the answers cannot be read: ", err)
	}
	want := strings.Split(`CustomResourceDefinition closeds.example.com: validation
CustomResourceDefinition columns.example.com: JSONPath
CustomResourceDefinition subresources.example.com: subresources
CustomResourceDefinition versions.example.com: versions
HostSubnet egress: egressCIDRs
Node n2: configMap
PersistentVolume cinder: secretRef
PersistentVolume fields: matchFields
PersistentVolume relative: path
PodSecurityPolicy read-only: readOnly
PodSecurityPolicy sysctls: allowedUnsafeSysctls forbiddenSysctls
PriorityClass high:
SecurityContextConstraints no-escalation: allowPrivilegeEscalation defaultAllowPrivilegeEscalation
SecurityContextConstraints sysctls: allowedUnsafeSysctls forbiddenSysctls
StorageClass expandable: allowVolumeExpansion
Build shop/configmaps-1: configMaps
BuildConfig shop/configmaps: configMaps
BuildConfig shop/paused: paused
CronJob shop/priority: priorityClassName
CronJob shop/sysctls: sysctls
DaemonSet shop/priority: priorityClassName
DaemonSet shop/sysctls: sysctls
Deployment shop/cinder: secretRef
Deployment shop/fields: matchFields
Deployment shop/ports: initContainers
Deployment shop/priority: priorityClassName
Deployment shop/seccomp: annotations
Deployment shop/sysctls: sysctls
DeploymentConfig shop/priority: priorityClassName
DeploymentConfig shop/sysctls: sysctls
Job shop/priority: priorityClassName
Job shop/sysctls: sysctls
PersistentVolumeClaim shop/resizing: conditions
Pod shop/cinder: secretRef
Pod shop/fields: matchFields
Pod shop/ports: initContainers
Pod shop/priority: priorityClassName
Pod shop/seccomp: annotations
Pod shop/sysctls: sysctls
StatefulSet shop/priority: priorityClassName
StatefulSet shop/sysctls: sysctls`, "\n")
	if diff := cmp.Diff(want, listed(t, api, factstest.Cluster(t, "3.11.0", "m1"))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestNewerFieldsLeaveOutWhatIsNotLost(t *testing.T) {
	const (
		pods, sets, revisions = "/api/v1/pods", "/apis/apps/v1/daemonsets", "/apis/apps/v1/replicasets"

		critical = "spec: {priorityClassName: system-node-critical}"
		revision = "metadata: {name: a, ownerReferences: [{kind: Deployment, name: b, controller: true}]}, spec: {replicas: %d, template: {%s}}"
		seccomp  = "metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/c: runtime/default}}"
	)
	cluster := factstest.Cluster(t, "3.11.0", "m1")
	for _, c := range []struct {
		collection, object, gates string
		lost                      bool
	}{
		{sets, "metadata: {namespace: openshift-sdn, name: ovs}, spec: {template: {" + critical + "}}", "", false},
		{sets, "metadata: {namespace: openshift-logging, name: ovs}, spec: {template: {" + critical + "}}", "", true},
		{pods, "metadata: {namespace: openshift-node, ownerReferences: [{kind: DaemonSet, name: sync, controller: true}]}, " + critical, "", false},
		{pods, "metadata: {annotations: {kubernetes.io/config.mirror: a}}, " + critical, "", false},
		{pods, critical, "", true},
		{pods, critical, "A=false, PodPriority=true", false},
		{pods, critical, "PodPriority=false", true},
		{pods, "metadata: {namespace: shop}, " + critical + ", status: {phase: Succeeded}", "", false},
		{pods, "spec: {readinessGates: [{conditionType: a}]}", "", true},
		{pods, "spec: {volumes: [{projected: {sources: [{serviceAccountToken: {path: a}}]}}]}", "", true},
		{pods, "spec: {initContainers: [{ports: [{hostPort: 1}, {containerPort: 1}]}, {ports: [{hostPort: 2}, {containerPort: 1}]}]}", "", false},
		{revisions, fmt.Sprintf(revision, 0, critical), "", false},
		{revisions, fmt.Sprintf(revision, 1, critical), "", true},
		{revisions, fmt.Sprintf(revision, 0, seccomp), "", true},
		{"/api/v1/persistentvolumes", "spec: {cinder: {secretRef: {name: a}}}, status: {phase: Failed}", "", true},
		{"/api/v1/resourcequotas", "spec: {scopeSelector: {matchExpressions: [{}]}}", "", true},
		{"/apis/network.openshift.io/v1/clusternetworks", "vxlanPort: 4789", "", false},
		{"/apis/network.openshift.io/v1/clusternetworks", "vxlanPort: 4889", "", true},
	} {
		list, err := yaml.YAMLToJSON([]byte("items: [{" + c.object + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		cluster.FirstMaster().ControlPlane.Config = factstest.YAML(t, "kubernetesMasterConfig: {apiServerArguments: {feature-gates: ['"+c.gates+"']}}")
		if got := listed(t, lists{c.collection: list}, cluster); len(got) > 0 != c.lost {
			t.Errorf("%s with gates %q: got %q", c.object, c.gates, got)
		}
	}
}

func FuzzNewerFields(f *testing.F) {
	f.Add([]byte(`{"spec":{"initContainers":[{"ports":[{"hostPort":{}}]}],"versions":1},"vxlanPort":[],"allowPrivilegeEscalation":{}}`))
	f.Fuzz(func(_ *testing.T, object []byte) {
		for _, kind := range addedIn311 {
			kind.sightings(object)
		}
	})
}
