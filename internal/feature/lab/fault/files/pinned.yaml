{{file "accounts.yaml"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: licences{{.Number}}, namespace: accounts}
spec:
  replicas: 1
  selector:
    matchLabels: {app: licences{{.Number}}}
  template:
    metadata:
      labels: {app: licences{{.Number}}}
    spec:
      nodeSelector: {kubernetes.io/hostname: {{json .Host.NodeName}}}
      containers:
      - {name: licences, image: "docker-registry.default.svc:5000/accounts/licences:latest"}
