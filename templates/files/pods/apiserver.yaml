apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: master-api
  labels:
    openshift.io/component: api
    openshift.io/control-plane: "true"
  annotations:
    scheduler.alpha.kubernetes.io/critical-pod: ""
spec:
  hostNetwork: true
  restartPolicy: Always
  containers:
  - name: api
    image: {{quote .Image}}
    securityContext: {privileged: true}
    command: [/bin/bash, -c]
    args:
    - {{script 6 "pods/apiserver.sh"}}
    readinessProbe:
      httpGet: {scheme: HTTPS, host: {{quote .ProbeHost}}, port: {{.Port}}, path: healthz/ready}
      initialDelaySeconds: 10
      timeoutSeconds: 10
    livenessProbe:
      httpGet: {scheme: HTTPS, host: {{quote .ProbeHost}}, port: {{.Port}}, path: healthz}
      initialDelaySeconds: 45
      timeoutSeconds: 10
    volumeMounts:
    - {name: master-config, mountPath: /etc/origin/master}
    - {name: master-cloud-provider, mountPath: /etc/origin/cloudprovider}
    - {name: master-data, mountPath: /var/lib/origin}
    - {name: master-pki, mountPath: /etc/pki}
    - {name: host-localtime, mountPath: /etc/localtime}
{{- range $i, $file := .CloudFiles}}
    - {name: cloud-file-{{$i}}, mountPath: {{quote $file}}, readOnly: true}
{{- end}}
{{- with .AuditDir}}
    - {name: audit-logs, mountPath: {{quote .}}}
{{- end}}
  volumes:
  - {name: master-config, hostPath: {path: /etc/origin/master}}
  - {name: master-cloud-provider, hostPath: {path: /etc/origin/cloudprovider}}
  - {name: master-data, hostPath: {path: /var/lib/origin}}
  - {name: master-pki, hostPath: {path: /etc/pki}}
  - {name: host-localtime, hostPath: {path: /etc/localtime}}
{{- range $i, $file := .CloudFiles}}
  - {name: cloud-file-{{$i}}, hostPath: {path: {{quote $file}}}}
{{- end}}
{{- with .AuditDir}}
  - {name: audit-logs, hostPath: {path: {{quote .}}}}
{{- end}}
