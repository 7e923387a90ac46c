apiVersion: v1
kind: Namespace
metadata:
  name: openshift-web-console
  annotations:
    # Empty, so that the cluster's default node selector does not apply.
    openshift.io/node-selector: ""
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: openshift-web-console
  name: webconsole
  labels: {app: openshift-web-console}
---
apiVersion: v1
kind: Service
metadata:
  namespace: openshift-web-console
  name: webconsole
  labels: {app: openshift-web-console}
  annotations:
    prometheus.io/scheme: https
    prometheus.io/scrape: "true"
    service.alpha.openshift.io/serving-cert-secret-name: webconsole-serving-cert
spec:
  selector: {webconsole: "true"}
  ports:
  - {name: https, port: 443, targetPort: 8443}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: openshift-web-console
  name: webconsole
  labels: {app: openshift-web-console, webconsole: "true"}
spec:
  replicas: {{.Replicas}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 100%}}
  selector:
    matchLabels: {app: openshift-web-console, webconsole: "true"}
  template:
    metadata:
      name: webconsole
      labels: {app: openshift-web-console, webconsole: "true"}
    spec:
      serviceAccountName: webconsole
{{- with .NodeSelector}}
      nodeSelector:
{{- range $key, $value := .}}
        {{quote $key}}: {{quote $value}}
{{- end}}
{{- end}}
      containers:
      - name: webconsole
        image: {{quote .Image}}
        imagePullPolicy: IfNotPresent
        command: [/usr/bin/origin-web-console, --audit-log-path=-, -v=0, --config=/var/webconsole-config/webconsole-config.yaml]
        ports:
        - containerPort: 8443
        resources:
          requests: {cpu: 100m, memory: 100Mi}
        readinessProbe:
          httpGet: {scheme: HTTPS, port: 8443, path: /healthz}
        livenessProbe:
          exec:
            command:
            - /bin/sh
            - -c
            - {{script 14 "cluster/web-console-alive.sh"}}
        volumeMounts:
        - {name: serving-cert, mountPath: /var/serving-cert}
        - {name: webconsole-config, mountPath: /var/webconsole-config}
      volumes:
      - {name: serving-cert, secret: {secretName: webconsole-serving-cert, defaultMode: 0440}}
      - {name: webconsole-config, configMap: {name: webconsole-config, defaultMode: 0440}}
