{{file "accounts.yaml"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch{{.Number}}, namespace: accounts}
spec:
  replicas: 1
  selector:
    matchLabels: {app: batch{{.Number}}}
  template:
    metadata:
      labels: {app: batch{{.Number}}}
    spec:
      nodeSelector: {kubernetes.io/hostname: {{json .Host.NodeName}}}
      terminationGracePeriodSeconds: 86400
      containers:
      - {name: batch, image: "docker-registry.default.svc:5000/accounts/batch:latest"}
