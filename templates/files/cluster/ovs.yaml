apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: openshift-sdn
  name: ovs
  annotations:
    kubernetes.io/description: Runs Open vSwitch for the pod network.
spec:
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: ovs}
  template:
    metadata:
      labels: {app: ovs, component: network, type: infra, openshift.io/component: network}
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
      serviceAccountName: sdn
      hostNetwork: true
      hostPID: true
      containers:
      - name: openvswitch
        image: {{quote .Image}}
        securityContext: {privileged: true, runAsUser: 0}
        command:
        - /bin/bash
        - -c
        - {{script 10 "cluster/ovs.sh"}}
        resources:
          requests: {cpu: 200m, memory: 400Mi}
        livenessProbe:
          exec:
            command: [/usr/share/openvswitch/scripts/ovs-ctl, status]
          initialDelaySeconds: 15
          periodSeconds: 5
        volumeMounts:
        - {name: host-config-openvswitch, mountPath: /etc/openvswitch}
        - {name: host-run-ovs, mountPath: /run/openvswitch}
        - {name: host-run-ovs, mountPath: /var/run/openvswitch}
        - {name: log-openvswitch, mountPath: /var/log/openvswitch}
        - {name: host-modules, mountPath: /lib/modules, readOnly: true}
        - {name: host-sys, mountPath: /sys, readOnly: true}
      volumes:
      - {name: host-config-openvswitch, hostPath: {path: /etc/origin/openvswitch}}
      - {name: host-run-ovs, hostPath: {path: /run/openvswitch}}
      - {name: log-openvswitch, hostPath: {path: /var/log/openvswitch}}
      - {name: host-modules, hostPath: {path: /lib/modules}}
      - {name: host-sys, hostPath: {path: /sys}}
