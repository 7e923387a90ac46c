apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: master-controllers
  labels:
    openshift.io/component: controllers
    openshift.io/control-plane: "true"
  annotations:
    scheduler.alpha.kubernetes.io/critical-pod: ""
spec:
  hostNetwork: true
  restartPolicy: Always
  containers:
  - name: controllers
    image: {{quote .Image}}
    securityContext: {privileged: true}
    command: [/bin/bash, -c]
    args:
    - {{script 6 "pods/controller.sh"}}
    livenessProbe:
      httpGet: {scheme: HTTPS, host: "127.0.0.1", port: 8444, path: healthz}
    volumeMounts:
    - {name: master-config, mountPath: /etc/origin/master}
    - {name: master-cloud-provider, mountPath: /etc/origin/cloudprovider}
    - {name: signature-import, mountPath: /etc/containers/registries.d}
    - {name: kubelet-plugins, mountPath: /usr/libexec/kubernetes/kubelet-plugins, mountPropagation: HostToContainer}
    - {name: master-pki, mountPath: /etc/pki}
    - {name: host-localtime, mountPath: /etc/localtime}
{{- range $i, $file := .CloudFiles}}
    - {name: cloud-file-{{$i}}, mountPath: {{quote $file}}, readOnly: true}
{{- end}}
  volumes:
  - {name: master-config, hostPath: {path: /etc/origin/master}}
  - {name: master-cloud-provider, hostPath: {path: /etc/origin/cloudprovider}}
  - {name: signature-import, hostPath: {path: /etc/containers/registries.d}}
  - {name: kubelet-plugins, hostPath: {path: /usr/libexec/kubernetes/kubelet-plugins}}
  - {name: master-pki, hostPath: {path: /etc/pki}}
  - {name: host-localtime, hostPath: {path: /etc/localtime}}
{{- range $i, $file := .CloudFiles}}
  - {name: cloud-file-{{$i}}, hostPath: {path: {{quote $file}}}}
{{- end}}
