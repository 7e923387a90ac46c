package controller

import api "github.com/okdup/okdup/internal/feature/lab/apiserver"

// Drafts returns, unstored, a Deployment and the ReplicaSet and first pod that the controllers would make for it.
func Drafts(client *api.Client, manifest api.Object) (deployment, set, pod api.Object, err error) {
	if deployment, err = client.Draft(manifest); err != nil {
		return nil, nil, nil, err
	}
	set = replicaSetFrom(deployment, templateHash(deployment))
	set.Set(replicas(deployment), "spec", "replicas")
	if set, err = client.Draft(set); err != nil {
		return nil, nil, nil, err
	}
	pod, err = client.Draft(podFrom(set))
	return deployment, set, pod, err
}
