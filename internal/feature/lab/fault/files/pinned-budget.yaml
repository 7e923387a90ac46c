{{file "accounts.yaml"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vault{{.Number}}, namespace: accounts}
spec:
  replicas: 2
  selector:
    matchLabels: {app: vault{{.Number}}}
  template:
    metadata:
      labels: {app: vault{{.Number}}}
    spec:
      nodeSelector: {kubernetes.io/hostname: {{json .Host.NodeName}}}
      containers:
      - {name: vault, image: "docker-registry.default.svc:5000/accounts/vault:latest"}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: vault{{.Number}}, namespace: accounts}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: vault{{.Number}}}
