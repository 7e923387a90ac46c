package kube

import "testing"

func TestWorkloadOutlastsItsPods(t *testing.T) {
	for _, c := range []struct{ kind, owner, label, want string }{
		{"", "", "", "Pod shop/pod"},
		{"ReplicationController", "my-app-7", "deploymentconfig", "DeploymentConfig shop/my-app"},
		{"ReplicationController", "my-app-7", "", "ReplicationController shop/my-app-7"},
		{"ReplicaSet", "my-app-5d4f9c", "pod-template-hash", "Deployment shop/my-app"},
		{"ReplicaSet", "my-app", "", "ReplicaSet shop/my-app"},
		{"Job", "my-app-1546300800", "", "CronJob shop/my-app"},
		{"Job", "my-app-2", "", "Job shop/my-app-2"},
	} {
		pod := Pod{Metadata: Meta{
			Namespace: "shop", Name: "pod", Labels: map[string]string{c.label: "my-app"},
			OwnerReferences: []Owner{{Kind: c.kind, Name: c.owner, Controller: true}},
		}}
		if got := pod.Workload().String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
