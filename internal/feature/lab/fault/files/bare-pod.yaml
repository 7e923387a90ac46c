apiVersion: v1
kind: Pod
metadata: {name: debug{{.Number}}, namespace: shop}
spec:
  nodeName: {{json .Host.NodeName}}
  containers:
  - {name: debug, image: "docker-registry.default.svc:5000/shop/debug:latest"}
