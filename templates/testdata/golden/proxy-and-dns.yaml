--- # v1 Namespace /kube-proxy-and-dns
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
  name: kube-proxy-and-dns
--- # v1 ServiceAccount kube-proxy-and-dns/proxy
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proxy
  namespace: kube-proxy-and-dns
--- # rbac.authorization.k8s.io/v1 ClusterRoleBinding /proxy-cluster-reader
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proxy-cluster-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-reader
subjects:
- kind: ServiceAccount
  name: proxy
  namespace: kube-proxy-and-dns
--- # rbac.authorization.k8s.io/v1 ClusterRoleBinding /proxy-node-proxier
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proxy-node-proxier
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:node-proxier
subjects:
- kind: ServiceAccount
  name: proxy
  namespace: kube-proxy-and-dns
--- # apps/v1 DaemonSet kube-proxy-and-dns/proxy-and-dns
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Runs the service proxy and cluster DNS on each node,
      beside another product's pod network.
  name: proxy-and-dns
  namespace: kube-proxy-and-dns
spec:
  selector:
    matchLabels:
      app: proxy-and-dns
  template:
    metadata:
      annotations:
        scheduler.alpha.kubernetes.io/critical-pod: ""
      labels:
        app: proxy-and-dns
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

          wait_until "the node has its 3.10 credentials and configuration" node_is_bootstrapped
          write_pod_kubeconfig
          if [[ -f $NODE_SYSCONFIG ]]; then
            export_env_file "$NODE_SYSCONFIG"
          fi
          exec openshift start network --disable=plugins --enable=proxy,dns "--config=$node_config" "--kubeconfig=$pod_kubeconfig" "--loglevel=${DEBUG_LOGLEVEL:-2}"
        env:
        - name: OPENSHIFT_DNS_DOMAIN
          value: cluster.local
        - name: NODE_SYSCONFIG
          value: /etc/sysconfig/origin-node
        image: registry.example.com/openshift/image:v3.10
        name: proxy-and-dns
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
        - mountPath: /var/run/kubernetes
          name: host-var-run-kubernetes
          readOnly: true
      hostNetwork: true
      hostPID: true
      serviceAccountName: proxy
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
          path: /var/run/kubernetes
        name: host-var-run-kubernetes
  updateStrategy:
    type: OnDelete
