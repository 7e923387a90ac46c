apiVersion: v1
kind: Pod
metadata:
  name: master-api
  namespace: kube-system
  labels: {openshift.io/control-plane: "true", openshift.io/component: api}
  annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
spec:
  hostNetwork: true
  restartPolicy: Always
{{- if .Last}}
  priorityClassName: system-node-critical
{{- end}}
  containers:
  - name: api
    image: {{json (.Image "control-plane")}}
    command:
    - /bin/bash
    - -c
    - set -aeu; . /etc/origin/master/master.env; exec openshift start master api --config=/etc/origin/master/master-config.yaml --loglevel=2
    securityContext: {privileged: true}
    livenessProbe: {httpGet: {scheme: HTTPS, port: {{.Cluster.APIPort}}, path: healthz}, initialDelaySeconds: 45, timeoutSeconds: 10}
    readinessProbe: {httpGet: {scheme: HTTPS, port: {{.Cluster.APIPort}}, path: healthz/ready}, initialDelaySeconds: 10, timeoutSeconds: 10}
    volumeMounts:
    - {name: master-config, mountPath: /etc/origin/master/}
    - {name: master-cloud-provider, mountPath: /etc/origin/cloudprovider/}
    - {name: master-pki, mountPath: /etc/pki}
    - {name: master-data, mountPath: /var/lib/origin/}
{{- if .AuditsToHost}}
    - {name: audit-logs, mountPath: /var/log/origin}
{{- end}}
  volumes:
  - {name: master-config, hostPath: {path: /etc/origin/master/}}
  - {name: master-cloud-provider, hostPath: {path: /etc/origin/cloudprovider}}
  - {name: master-pki, hostPath: {path: /etc/pki}}
  - {name: master-data, hostPath: {path: /var/lib/origin}}
{{- if .AuditsToHost}}
  - {name: audit-logs, hostPath: {path: /var/log/origin}}
{{- end}}
