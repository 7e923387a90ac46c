{{- range .ExtraRouters}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata:
  name: {{json .Name}}
  namespace: {{json .Namespace}}
  labels: {router: {{json .Name}} }
spec:
  replicas: 1
  selector: {router: {{json .Name}} }
  template:
    metadata:
      labels: {router: {{json .Name}} }
    spec:
      hostNetwork: true
      nodeSelector: {{json $.RouterSelector}}
      containers:
      - name: router
        image: {{json .Image}}
        env:
        - {name: ROUTER_SERVICE_NAME, value: {{json .Name}} }
        - {name: ROUTER_SERVICE_HTTP_PORT, value: "{{.Port}}"}
        - {name: ROUTER_SERVICE_HTTPS_PORT, value: "{{add .Port 1}}"}
        ports:
        - {containerPort: {{.Port}}, hostPort: {{.Port}}, protocol: TCP}
{{- end}}
