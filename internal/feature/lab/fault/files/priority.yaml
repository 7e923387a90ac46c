{{file "accounts.yaml"}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: payments, namespace: accounts}
spec:
  replicas: 1
  selector: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      priorityClassName: urgent
      containers:
      - {name: payments, image: "docker-registry.default.svc:5000/accounts/payments:latest"}
