apiVersion: v1
kind: Pod
metadata:
  name: master-etcd
  namespace: kube-system
  labels: {openshift.io/control-plane: "true", openshift.io/component: etcd}
  annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
spec:
  hostNetwork: true
  restartPolicy: Always
{{- if .Last}}
  priorityClassName: system-node-critical
{{- end}}
  containers:
  - name: etcd
    image: {{json .EtcdImage}}
    workingDir: /var/lib/etcd
    command: [/bin/sh, -c, "set -a; . /etc/etcd/etcd.conf; exec etcd"]
    securityContext: {privileged: true}
    livenessProbe:
      initialDelaySeconds: 45
      exec:
        command: [etcdctl, --cert-file, /etc/etcd/peer.crt, --key-file, /etc/etcd/peer.key, --ca-file, /etc/etcd/ca.crt, --endpoints, "https://{{.Host.IP}}:2379", cluster-health]
    volumeMounts:
    - {name: master-config, mountPath: /etc/etcd/, readOnly: true}
    - {name: master-data, mountPath: /var/lib/etcd/}
  volumes:
  - {name: master-config, hostPath: {path: /etc/etcd/}}
  - {name: master-data, hostPath: {path: /var/lib/etcd}}
