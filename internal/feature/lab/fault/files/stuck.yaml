{{file "accounts.yaml"}}
---
apiVersion: v1
kind: Pod
metadata:
  name: export{{.Number}}
  namespace: accounts
  finalizers: [example.com/retired-operator]
spec:
  nodeName: {{json .Host.NodeName}}
  containers:
  - {name: export, image: "docker-registry.default.svc:5000/accounts/export:latest"}
