{{file "accounts.yaml"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paired, namespace: accounts}
spec:
  replicas: 1
  selector:
    matchLabels: {app: paired}
  template:
    metadata:
      labels: {app: paired}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: kubernetes.io/hostname, operator: In, values: {{json .LastTwoWorkers}}}
      containers:
      - {name: paired, image: "docker-registry.default.svc:5000/accounts/paired:latest"}
