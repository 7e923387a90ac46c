--- # v1 Namespace /openshift-sdn
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
  name: openshift-sdn
--- # v1 ServiceAccount openshift-sdn/sdn
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sdn
  namespace: openshift-sdn
--- # rbac.authorization.k8s.io/v1 ClusterRoleBinding /sdn-cluster-reader
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sdn-cluster-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-reader
subjects:
- kind: ServiceAccount
  name: sdn
  namespace: openshift-sdn
--- # rbac.authorization.k8s.io/v1 ClusterRoleBinding /sdn-reader
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sdn-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:sdn-reader
subjects:
- kind: ServiceAccount
  name: sdn
  namespace: openshift-sdn
--- # apps/v1 DaemonSet openshift-sdn/ovs
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Runs Open vSwitch for the pod network.
  name: ovs
  namespace: openshift-sdn
spec:
  selector:
    matchLabels:
      app: ovs
  template:
    metadata:
      annotations:
        scheduler.alpha.kubernetes.io/critical-pod: ""
      labels:
        app: ovs
        component: network
        openshift.io/component: network
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: okdup/hold
                operator: DoesNotExist
      containers:
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -euo pipefail

          log() {
            echo "$*" >&2
          }

          # A sleep in the foreground would put off the TERM trap until it ended.
          pause() {
            sleep "$1" &
            wait
          }

          # The pod shares the host's processes, so a sleep left behind would outlive the script.
          leave() {
            kill $(jobs -p) 2>/dev/null || true
            exit 0
          }
          trap leave TERM

          # wait_until WHAT COMMAND...: gives up after ten minutes, which shows as a restart of the pod.
          wait_until() {
            local what=$1 tries=0
            shift
            until "$@"; do
              if [[ $tries -ge 40 ]]; then
                log "gave up waiting until $what"
                exit 1
              fi
              log "waiting until $what"
              tries=$((tries + 1))
              pause 15
            done
          }

          ovs_ctl=/usr/share/openvswitch/scripts/ovs-ctl

          switch_is_free() {
            ! "$ovs_ctl" status >/dev/null 2>&1
          }

          stop_switch() {
            "$ovs_ctl" stop || true
            leave
          }

          wait_until "no other Open vSwitch runs on this host" switch_is_free
          trap stop_switch TERM

          # The database starts first, to hold the thread limits when the switch reads it.
          "$ovs_ctl" start --system-id=random --no-ovs-vswitchd
          if [[ $(nproc) -gt 12 ]]; then
            # By default there is a thread for each CPU, and each one costs memory.
            for limit in n-handler-threads=10 n-revalidator-threads=4; do
              ovs-vsctl --no-wait set Open_vSwitch . "other_config:$limit"
            done
          fi
          "$ovs_ctl" start --system-id=random --no-ovsdb-server

          # Both run as daemons, watched by the liveness probe.
          while true; do
            pause 3600
          done
        image: registry.example.com/openshift/image:v3.10
        livenessProbe:
          exec:
            command:
            - /usr/share/openvswitch/scripts/ovs-ctl
            - status
          initialDelaySeconds: 15
          periodSeconds: 5
        name: openvswitch
        resources:
          requests:
            cpu: 200m
            memory: 400Mi
        securityContext:
          privileged: true
          runAsUser: 0
        volumeMounts:
        - mountPath: /etc/openvswitch
          name: host-config-openvswitch
        - mountPath: /run/openvswitch
          name: host-run-ovs
        - mountPath: /var/run/openvswitch
          name: host-run-ovs
        - mountPath: /var/log/openvswitch
          name: log-openvswitch
        - mountPath: /lib/modules
          name: host-modules
          readOnly: true
        - mountPath: /sys
          name: host-sys
          readOnly: true
      hostNetwork: true
      hostPID: true
      serviceAccountName: sdn
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /etc/origin/openvswitch
        name: host-config-openvswitch
      - hostPath:
          path: /run/openvswitch
        name: host-run-ovs
      - hostPath:
          path: /var/log/openvswitch
        name: log-openvswitch
      - hostPath:
          path: /lib/modules
        name: host-modules
      - hostPath:
          path: /sys
        name: host-sys
  updateStrategy:
    type: OnDelete
--- # apps/v1 DaemonSet openshift-sdn/sdn
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Runs the pod network, the service proxy and cluster
      DNS on each node.
  name: sdn
  namespace: openshift-sdn
spec:
  selector:
    matchLabels:
      app: sdn
  template:
    metadata:
      annotations:
        scheduler.alpha.kubernetes.io/critical-pod: ""
      labels:
        app: sdn
        component: network
        openshift.io/component: network
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: okdup/hold
                operator: DoesNotExist
      containers:
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -euo pipefail

          log() {
            echo "$*" >&2
          }

          # A sleep in the foreground would put off the TERM trap until it ended.
          pause() {
            sleep "$1" &
            wait
          }

          # The pod shares the host's processes, so a sleep left behind would outlive the script.
          leave() {
            kill $(jobs -p) 2>/dev/null || true
            exit 0
          }
          trap leave TERM

          # wait_until WHAT COMMAND...: gives up after ten minutes, which shows as a restart of the pod.
          wait_until() {
            local what=$1 tries=0
            shift
            until "$@"; do
              if [[ $tries -ge 40 ]]; then
                log "gave up waiting until $what"
                exit 1
              fi
              log "waiting until $what"
              tries=$((tries + 1))
              pause 15
            done
          }

          # export_env_file FILE: exports the settings of a file written for systemd, where
          # spaces need no quotes and $ is plain text. Sourcing it would run parts of values.
          export_env_file() {
            while read env_line || [ -n "$env_line" ]; do
              env_key=${env_line%%=*}
              [ "$env_key" != "$env_line" ] || continue
              env_key=${env_key%"${env_key##*[![:space:]]}"}
              case $env_key in
                '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;;
              esac
              env_value=${env_line#*=}
              env_value=${env_value#"${env_value%%[![:space:]]*}"}
              env_value=${env_value%"${env_value##*[![:space:]]}"}
              case $env_value in
                '"'*'"' | "'"*"'")
                  env_value=${env_value#?}
                  env_value=${env_value%?}
                  ;;
              esac
              export "$env_key=$env_value"
            done <"$1"
          }

          node_config=/etc/origin/node/node-config.yaml
          node_kubeconfig=/etc/origin/node/node.kubeconfig
          pod_kubeconfig=/tmp/kubeconfig

          socket_is_free() {
            ! echo test | socat - UNIX-CONNECT:/var/run/openshift-sdn/cni-server.sock >/dev/null 2>&1
          }

          # A 3.9 node has a node-config.yaml too, but no node.kubeconfig.
          node_is_bootstrapped() {
            [[ -f $node_config && -f $node_kubeconfig ]]
          }

          # The node's server and CA, with this pod's account as the user.
          write_pod_kubeconfig() {
            local token context
            token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)
            oc config "--config=$node_kubeconfig" view --flatten >"$pod_kubeconfig"
            context=$(oc config "--config=$pod_kubeconfig" current-context)
            oc config "--config=$pod_kubeconfig" set-credentials sa "--token=$token"
            oc config "--config=$pod_kubeconfig" set-context "$context" --user=sa
          }

          # Other plugins' files stay. The SDN writes its CNI configuration once it is ready.
          install_plugins() {
            touch /tmp/owns-cni
            rm -f /etc/cni/net.d/80-openshift-network.conf
            cp -Rf /opt/cni/bin/* /host/opt/cni/bin/
          }

          wait_until "the node has its 3.10 credentials and configuration" node_is_bootstrapped
          wait_until "no other SDN serves the CNI socket" socket_is_free
          write_pod_kubeconfig
          install_plugins
          if [[ -f $NODE_SYSCONFIG ]]; then
            export_env_file "$NODE_SYSCONFIG"
          fi
          exec openshift start network "--config=$node_config" "--kubeconfig=$pod_kubeconfig" "--loglevel=${DEBUG_LOGLEVEL:-2}"
        env:
        - name: OPENSHIFT_DNS_DOMAIN
          value: cluster.local
        - name: NODE_SYSCONFIG
          value: /etc/sysconfig/origin-node
        image: registry.example.com/openshift/image:v3.10
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/bash
              - -c
              - |
                #!/bin/bash
                # Without these the node turns NotReady. While the pod only waits, they are another SDN's.
                if [[ -f /tmp/owns-cni ]]; then
                  rm -f /etc/cni/net.d/80-openshift-network.conf /host/opt/cni/bin/openshift-sdn
                fi
        name: sdn
        ports:
        - containerPort: 10256
          name: healthz
        resources:
          requests:
            cpu: 100m
            memory: 200Mi
        securityContext:
          privileged: true
          runAsUser: 0
        volumeMounts:
        - mountPath: /etc/origin/node
          name: host-config
          readOnly: true
        - mountPath: /etc/sysconfig/origin-node
          name: host-sysconfig-node
          readOnly: true
        - mountPath: /var/run
          name: host-var-run
        - mountPath: /var/run/dbus
          name: host-var-run-dbus
          readOnly: true
        - mountPath: /var/run/openvswitch
          name: host-var-run-ovs
          readOnly: true
        - mountPath: /var/run/kubernetes
          name: host-var-run-kubernetes
          readOnly: true
        - mountPath: /var/run/openshift-sdn
          name: host-var-run-openshift-sdn
        - mountPath: /host/opt/cni/bin
          name: host-opt-cni-bin
        - mountPath: /etc/cni/net.d
          name: host-etc-cni-netd
        - mountPath: /var/lib/cni/networks/openshift-sdn
          name: host-var-lib-cni-networks-openshift-sdn
      hostNetwork: true
      hostPID: true
      serviceAccountName: sdn
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /etc/origin/node
        name: host-config
      - hostPath:
          path: /etc/sysconfig/origin-node
        name: host-sysconfig-node
      - hostPath:
          path: /var/run
        name: host-var-run
      - hostPath:
          path: /var/run/dbus
        name: host-var-run-dbus
      - hostPath:
          path: /var/run/openvswitch
        name: host-var-run-ovs
      - hostPath:
          path: /var/run/kubernetes
        name: host-var-run-kubernetes
      - hostPath:
          path: /var/run/openshift-sdn
        name: host-var-run-openshift-sdn
      - hostPath:
          path: /opt/cni/bin
        name: host-opt-cni-bin
      - hostPath:
          path: /etc/cni/net.d
        name: host-etc-cni-netd
      - hostPath:
          path: /var/lib/cni/networks/openshift-sdn
        name: host-var-lib-cni-networks-openshift-sdn
  updateStrategy:
    type: OnDelete
