{{- define "tag"}}
apiVersion: image.openshift.io/v1
kind: ImageStreamTag
metadata: {name: "node:v{{index . 2}}", namespace: {{index . 0}}}
tag:
  reference: true
  from: {kind: DockerImage, name: {{json (index . 1)}}}
{{- end}}
{{- define "pod"}}
      hostNetwork: true
      hostPID: true
{{- if .Last}}
      priorityClassName: system-node-critical
{{- end}}
      tolerations: [{operator: Exists}]
      containers:
      - image: " "
        securityContext: {runAsUser: 0, privileged: true}
{{- end}}
{{- template "tag" (list "openshift-node" (.Image "node") .Release)}}
---
{{- template "tag" (list "openshift-sdn" (.Image "node") .Release)}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sync, namespace: openshift-node}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sdn, namespace: openshift-sdn}
---
apiVersion: authorization.openshift.io/v1
kind: RoleBinding
metadata: {name: sync-node-config-reader-binding, namespace: openshift-node}
roleRef: {name: "system:node-config-reader", namespace: openshift-node}
subjects: [{kind: ServiceAccount, name: sync}]
{{- define "binding"}}
---
apiVersion: authorization.openshift.io/v1
kind: ClusterRoleBinding
metadata: {name: {{index . 0}}}
roleRef: {name: {{json (index . 1)}}}
subjects: [{kind: ServiceAccount, name: sdn, namespace: openshift-sdn}]
{{- end}}
{{- template "binding" (list "sdn-cluster-reader" "cluster-reader")}}
{{- template "binding" (list "sdn-reader" "system:sdn-reader")}}
{{- if .Last}}{{template "binding" (list "sdn-node-proxier" "system:node-proxier")}}{{end}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sync
  namespace: openshift-node
  annotations: {image.openshift.io/triggers: {{json (.Trigger "sync")}}}
spec:
  selector: {matchLabels: {app: sync}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}
  template:
    metadata:
      labels: {app: sync, component: network, type: infra, openshift.io/component: sync}
      annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
    spec:
      serviceAccountName: sync
      terminationGracePeriodSeconds: 1
{{- template "pod" .}}
        name: sync
        command: [/bin/bash, -c, {{json (.Text "sync.sh")}}]
        env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
        volumeMounts:
        - {name: host-config, mountPath: /etc/origin/node}
        - {name: host-pki, mountPath: /etc/pki}
        - {name: host-sysconfig-node, mountPath: /etc/sysconfig, readOnly: true}
        - {name: var-run-dbus, mountPath: /var/run/dbus, readOnly: true}
        - {name: run-systemd-system, mountPath: /run/systemd/system, readOnly: true}
      volumes:
      - {name: host-config, hostPath: {path: /etc/origin/node}}
      - {name: host-pki, hostPath: {path: /etc/pki}}
      - {name: host-sysconfig-node, hostPath: {path: /etc/sysconfig}}
      - {name: var-run-dbus, hostPath: {path: /var/run/dbus}}
      - {name: run-systemd-system, hostPath: {path: /run/systemd/system}}
{{- if not .Cluster.OwnOVS}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ovs
  namespace: openshift-sdn
  annotations: {image.openshift.io/triggers: {{json (.Trigger "openvswitch")}}}
spec:
  selector: {matchLabels: {app: ovs}}
  updateStrategy: {type: OnDelete}
  template:
    metadata:
      labels: {app: ovs, component: network, type: infra, openshift.io/component: network}
      annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
    spec:
      serviceAccountName: sdn
{{- template "pod" .}}
        name: openvswitch
        command: [/bin/bash, -c, {{json (.Text "ovs.sh")}}]
{{- if .Last}}
        resources: {requests: {cpu: 100m, memory: 300Mi}}
{{- else}}
        resources: {requests: {cpu: 200m, memory: 400Mi}}
        livenessProbe:
          exec: {command: [/usr/share/openvswitch/scripts/ovs-ctl, status]}
          initialDelaySeconds: 15
          periodSeconds: 5
{{- end}}
        volumeMounts:
        - {name: host-run-ovs, mountPath: /run/openvswitch}
        - {name: host-run-ovs, mountPath: /var/run/openvswitch}
        - {name: host-config-openvswitch, mountPath: /etc/openvswitch}
      volumes:
      - {name: host-run-ovs, hostPath: {path: /run/openvswitch}}
      - {name: host-config-openvswitch, hostPath: {path: /etc/origin/openvswitch}}
{{- end}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sdn
  namespace: openshift-sdn
  annotations: {image.openshift.io/triggers: {{json (.Trigger "sdn")}}}
spec:
  selector: {matchLabels: {app: sdn}}
  updateStrategy: {type: OnDelete}
  template:
    metadata:
      labels: {app: sdn, component: network, type: infra, openshift.io/component: network}
      annotations: {scheduler.alpha.kubernetes.io/critical-pod: ""}
    spec:
      serviceAccountName: sdn
{{- template "pod" .}}
        name: sdn
        command: [/bin/bash, -c, {{json (.Text "sdn.sh")}}]
        env: [{name: OPENSHIFT_DNS_DOMAIN, value: cluster.local}]
        ports: [{name: healthz, containerPort: 10256}]
        resources: {requests: {cpu: 100m, memory: 200Mi}}
        lifecycle:
          preStop: {exec: {command: [rm, -f, /etc/cni/net.d/80-openshift-network.conf, /host/opt/cni/bin/openshift-sdn]}}
        volumeMounts:
        - {name: host-config, mountPath: /etc/origin/node, readOnly: true}
        - {name: host-var-run, mountPath: /var/run}
        - {name: host-var-run-openshift-sdn, mountPath: /var/run/openshift-sdn}
        - {name: host-opt-cni-bin, mountPath: /host/opt/cni/bin}
        - {name: host-etc-cni-netd, mountPath: /etc/cni/net.d}
      volumes:
      - {name: host-config, hostPath: {path: /etc/origin/node}}
      - {name: host-var-run, hostPath: {path: /var/run}}
      - {name: host-var-run-openshift-sdn, hostPath: {path: /var/run/openshift-sdn}}
      - {name: host-opt-cni-bin, hostPath: {path: /opt/cni/bin}}
      - {name: host-etc-cni-netd, hostPath: {path: /etc/cni/net.d}}
