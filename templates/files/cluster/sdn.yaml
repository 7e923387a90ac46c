apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: openshift-sdn
  name: sdn
  annotations:
    kubernetes.io/description: Runs the pod network, the service proxy and cluster DNS on each node.
spec:
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: sdn}
  template:
    metadata:
      labels: {app: sdn, component: network, type: infra, openshift.io/component: network}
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
      - name: sdn
        image: {{quote .Image}}
        securityContext: {privileged: true, runAsUser: 0}
        command:
        - /bin/bash
        - -c
        - {{script 10 "cluster/sdn.sh"}}
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/bash
              - -c
              - {{script 16 "cluster/sdn-stop.sh"}}
        env:
        - {name: OPENSHIFT_DNS_DOMAIN, value: {{quote .DNSDomain}}}
        - {name: NODE_SYSCONFIG, value: {{quote .Sysconfig}}}
        ports:
        - {name: healthz, containerPort: 10256}
        resources:
          requests: {cpu: 100m, memory: 200Mi}
        volumeMounts:
        - {name: host-config, mountPath: /etc/origin/node, readOnly: true}
        - {name: host-sysconfig-node, mountPath: {{quote .Sysconfig}}, readOnly: true}
        - {name: host-var-run, mountPath: /var/run}
        - {name: host-var-run-dbus, mountPath: /var/run/dbus, readOnly: true}
        - {name: host-var-run-ovs, mountPath: /var/run/openvswitch, readOnly: true}
        - {name: host-var-run-kubernetes, mountPath: /var/run/kubernetes, readOnly: true}
        - {name: host-var-run-openshift-sdn, mountPath: /var/run/openshift-sdn}
        - {name: host-opt-cni-bin, mountPath: /host/opt/cni/bin}
        - {name: host-etc-cni-netd, mountPath: /etc/cni/net.d}
        - {name: host-var-lib-cni-networks-openshift-sdn, mountPath: /var/lib/cni/networks/openshift-sdn}
      volumes:
      - {name: host-config, hostPath: {path: /etc/origin/node}}
      - {name: host-sysconfig-node, hostPath: {path: {{quote .Sysconfig}}}}
      - {name: host-var-run, hostPath: {path: /var/run}}
      - {name: host-var-run-dbus, hostPath: {path: /var/run/dbus}}
      - {name: host-var-run-ovs, hostPath: {path: /var/run/openvswitch}}
      - {name: host-var-run-kubernetes, hostPath: {path: /var/run/kubernetes}}
      - {name: host-var-run-openshift-sdn, hostPath: {path: /var/run/openshift-sdn}}
      - {name: host-opt-cni-bin, hostPath: {path: /opt/cni/bin}}
      - {name: host-etc-cni-netd, hostPath: {path: /etc/cni/net.d}}
      - {name: host-var-lib-cni-networks-openshift-sdn, hostPath: {path: /var/lib/cni/networks/openshift-sdn}}
