apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: kube-proxy-and-dns
  name: proxy-and-dns
  annotations:
    kubernetes.io/description: Runs the service proxy and cluster DNS on each node, beside another product's pod network.
spec:
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: proxy-and-dns}
  template:
    metadata:
      labels: {app: proxy-and-dns, component: network, type: infra, openshift.io/component: network}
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
      serviceAccountName: proxy
      hostNetwork: true
      hostPID: true
      containers:
      - name: proxy-and-dns
        image: {{quote .Image}}
        securityContext: {privileged: true, runAsUser: 0}
        command:
        - /bin/bash
        - -c
        - {{script 10 "cluster/proxy.sh"}}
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
        - {name: host-var-run-kubernetes, mountPath: /var/run/kubernetes, readOnly: true}
      volumes:
      - {name: host-config, hostPath: {path: /etc/origin/node}}
      - {name: host-sysconfig-node, hostPath: {path: {{quote .Sysconfig}}}}
      - {name: host-var-run, hostPath: {path: /var/run}}
      - {name: host-var-run-dbus, hostPath: {path: /var/run/dbus}}
      - {name: host-var-run-kubernetes, hostPath: {path: /var/run/kubernetes}}
