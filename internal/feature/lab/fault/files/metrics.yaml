apiVersion: apps/v1
kind: Deployment
metadata: {name: heapster, namespace: openshift-infra}
spec:
  replicas: 1
  selector:
    matchLabels: {metrics-infra: heapster}
  template:
    metadata:
      labels: {metrics-infra: heapster}
    spec:
      containers:
      - {name: heapster, image: "registry.example.com/metrics/heapster:v3.9"}
