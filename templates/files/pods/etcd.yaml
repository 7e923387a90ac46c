apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: master-etcd
  labels:
    openshift.io/component: etcd
    openshift.io/control-plane: "true"
  annotations:
    scheduler.alpha.kubernetes.io/critical-pod: ""
spec:
  hostNetwork: true
  restartPolicy: Always
  containers:
  - name: etcd
    image: {{quote .Image}}
    securityContext: {privileged: true}
    command: [/bin/sh, -c]
    args:
    - {{script 6 "pods/etcd.sh"}}
    workingDir: /var/lib/etcd
    livenessProbe:
      initialDelaySeconds: 45
      exec:
        command:
{{- range .Probe}}
        - {{quote .}}
{{- end}}
    volumeMounts:
{{- range .Mounts}}
    - {name: {{quote .Name}}, mountPath: {{quote .Path}}{{if .ReadOnly}}, readOnly: true{{end}}}
{{- end}}
  volumes:
{{- range .Mounts}}
  - {name: {{quote .Name}}, hostPath: {path: {{quote .Path}}}}
{{- end}}
