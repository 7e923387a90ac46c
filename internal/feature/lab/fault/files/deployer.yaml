apiVersion: v1
kind: Pod
metadata:
  name: {{.Rollout.Name}}-deploy
  namespace: accounts
  labels: {openshift.io/deployer-pod-for.name: {{.Rollout.Name}}}
  annotations: {openshift.io/deployment.name: {{.Rollout.Name}}}
  # It has an owner, which is not its controller.
  ownerReferences:
  - {apiVersion: v1, kind: ReplicationController, name: {{.Rollout.Name}}, uid: {{json .Rollout.UID}}}
spec:
  nodeName: {{json .Host.NodeName}}
  restartPolicy: Never
  activeDeadlineSeconds: 21600
  serviceAccountName: deployer
  containers:
  - {name: deployment, image: {{json (.Cluster.Image "deployer")}}}
