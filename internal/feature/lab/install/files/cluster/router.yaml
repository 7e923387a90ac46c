apiVersion: v1
kind: ServiceAccount
metadata: {name: router, namespace: default}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: router
  namespace: default
  labels: {router: router}
spec:
  replicas: {{len (.Matching .RouterSelector)}}
  selector: {router: router}
  strategy:
    type: Rolling
    rollingParams: {maxSurge: 0, maxUnavailable: 25%, timeoutSeconds: 600}
  triggers:
  - type: ConfigChange
  template:
    metadata:
      labels: {router: router}
    spec:
      serviceAccountName: router
      hostNetwork: true
      nodeSelector: {{json .RouterSelector}}
      containers:
      - name: router
        image: {{json (.Image "haproxy-router")}}
        env:
        - {name: ROUTER_SERVICE_NAME, value: router}
        - {name: ROUTER_SERVICE_NAMESPACE, value: default}
        - {name: STATS_PORT, value: "1936"}
        ports:
        - {containerPort: 80, hostPort: 80, protocol: TCP}
        - {containerPort: 443, hostPort: 443, protocol: TCP}
        - {containerPort: 1936, hostPort: 1936, name: stats, protocol: TCP}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: router
  namespace: default
  labels: {router: router}
spec:
  selector: {router: router}
  ports:
  - {name: 80-tcp, port: 80}
  - {name: 443-tcp, port: 443}
  - {name: 1936-tcp, port: 1936}
