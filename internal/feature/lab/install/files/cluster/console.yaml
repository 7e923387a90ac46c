apiVersion: v1
kind: Namespace
metadata:
  name: openshift-web-console
  annotations: {openshift.io/node-selector: ""}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: webconsole
  namespace: openshift-web-console
  labels: {app: openshift-web-console}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: webconsole-config
  namespace: openshift-web-console
  labels: {app: openshift-web-console}
data:
  webconsole-config.yaml: |
    apiVersion: webconsole.config.openshift.io/v1
    kind: WebConsoleConfiguration
    clusterInfo:
      consolePublicURL: {{.URL .PublicHost}}/console/
      masterPublicURL: {{.URL .PublicHost}}
    servingInfo:
      bindAddress: 0.0.0.0:8443
      certFile: /var/serving-cert/tls.crt
      keyFile: /var/serving-cert/tls.key
---
apiVersion: apps/v1beta1
kind: Deployment
metadata:
  name: webconsole
  namespace: openshift-web-console
  labels: {app: openshift-web-console, webconsole: "true"}
spec:
  replicas: {{len .Masters}}
  selector:
    matchLabels: {app: openshift-web-console, webconsole: "true"}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      name: webconsole
      labels: {app: openshift-web-console, webconsole: "true"}
    spec:
      serviceAccountName: webconsole
      nodeSelector: {node-role.kubernetes.io/master: "true"}
      containers:
      - name: webconsole
        image: {{json .ConsoleImage}}
        command: [/usr/bin/origin-web-console, --audit-log-path=-, --config=/var/webconsole-config/webconsole-config.yaml]
        ports:
        - containerPort: 8443
        readinessProbe:
          httpGet: {path: /healthz, port: 8443, scheme: HTTPS}
        resources:
          requests: {cpu: 100m, memory: 100Mi}
        volumeMounts:
        - {name: webconsole-config, mountPath: /var/webconsole-config}
      volumes:
      - name: webconsole-config
        configMap: {name: webconsole-config}
---
apiVersion: v1
kind: Service
metadata:
  name: webconsole
  namespace: openshift-web-console
  labels: {app: openshift-web-console}
  annotations: {service.alpha.openshift.io/serving-cert-secret-name: webconsole-serving-cert}
spec:
  selector: {webconsole: "true"}
  ports:
  - {name: https, port: 443, targetPort: 8443}
