apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: openshift-node
  name: sync
  annotations:
    kubernetes.io/description: Keeps each node's configuration and labels in step with its group's ConfigMap.
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}
  selector:
    matchLabels: {app: sync}
  template:
    metadata:
      labels: {app: sync, component: network, type: infra, openshift.io/component: sync}
      annotations:
        scheduler.alpha.kubernetes.io/critical-pod: ""
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: {{quote .HoldLabel}}, operator: DoesNotExist}
      tolerations:
      - operator: Exists
      serviceAccountName: sync
      hostNetwork: true
      hostPID: true
      containers:
      - name: sync
        image: {{quote .Image}}
        securityContext: {privileged: true, runAsUser: 0}
        command:
        - /bin/bash
        - -c
        - {{script 10 "cluster/sync.sh"}}
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: NODE_SYSCONFIG, value: {{quote .Sysconfig}}}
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
      terminationGracePeriodSeconds: 1
