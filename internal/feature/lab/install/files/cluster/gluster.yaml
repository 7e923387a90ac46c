{{- range .Gluster}}{{if .Native}}
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata:
  name: glusterfs-{{.Name}}
  namespace: {{json .Namespace}}
  labels: {glusterfs: {{.Name}}-daemonset}
spec:
  selector:
    matchLabels: {glusterfs: {{.Name}}-pod}
  template:
    metadata:
      labels: {glusterfs: {{.Name}}-pod, glusterfs-node: pod}
    spec:
      nodeSelector: {glusterfs: {{.Name}}-host}
      hostNetwork: true
      containers:
      - name: glusterfs
        image: gluster/gluster-centos:latest
        securityContext: {privileged: true}
        volumeMounts:
        - {name: glusterfs-config, mountPath: /var/lib/glusterd}
      volumes:
      - name: glusterfs-config
        hostPath: {path: /var/lib/glusterd}
{{- end}}{{end}}
