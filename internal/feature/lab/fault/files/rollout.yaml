{{file "accounts.yaml"}}
---
apiVersion: v1
kind: ReplicationController
metadata:
  name: reports{{.Number}}-1
  namespace: accounts
  annotations: {openshift.io/deployment.phase: Running, openshift.io/deployer-pod.name: reports{{.Number}}-1-deploy}
spec:
  replicas: 0
  selector: {app: reports{{.Number}}}
  template:
    metadata:
      labels: {app: reports{{.Number}}}
    spec:
      containers:
      - {name: reports, image: "docker-registry.default.svc:5000/accounts/reports:latest"}
