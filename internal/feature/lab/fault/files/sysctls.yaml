{{file "accounts.yaml"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: accounts}
spec:
  replicas: 1
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
      annotations: {security.alpha.kubernetes.io/sysctls: "net.ipv4.ip_local_port_range=1024 65535"}
    spec:
      containers:
      - {name: gateway, image: "docker-registry.default.svc:5000/accounts/gateway:latest"}
