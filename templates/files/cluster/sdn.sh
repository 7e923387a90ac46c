#!/bin/bash
set -euo pipefail

#include daemon.sh

#include wait.sh

#include env-file.sh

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
