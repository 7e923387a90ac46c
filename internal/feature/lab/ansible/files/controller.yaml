apiVersion: v1
kind: Pod
metadata:
  name: master-controllers
  namespace: kube-system
  labels: {openshift.io/control-plane: "true", openshift.io/component: controllers}
  annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
spec:
  hostNetwork: true
  restartPolicy: Always
{{- if .Last}}
  priorityClassName: system-node-critical
{{- end}}
  containers:
  - name: controllers
    image: {{json (.Image "control-plane")}}
    command:
    - /bin/bash
    - -c
    - set -aeu; . /etc/origin/master/master.env; exec openshift start master controllers --config=/etc/origin/master/master-config.yaml --listen=https://0.0.0.0:8444 --loglevel=2
    securityContext: {privileged: true}
    livenessProbe: {httpGet: {scheme: HTTPS, port: 8444, path: healthz}}
    volumeMounts:
    - {name: master-config, mountPath: /etc/origin/master/}
    - {name: master-cloud-provider, mountPath: /etc/origin/cloudprovider/}
    - {name: master-pki, mountPath: /etc/pki}
    - {name: signature-import, mountPath: /etc/containers/registries.d/}
  volumes:
  - {name: master-config, hostPath: {path: /etc/origin/master/}}
  - {name: master-cloud-provider, hostPath: {path: /etc/origin/cloudprovider}}
  - {name: master-pki, hostPath: {path: /etc/pki}}
  - {name: signature-import, hostPath: {path: /etc/containers/registries.d}}
