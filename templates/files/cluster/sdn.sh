#!/bin/bash
set -euo pipefail

#include daemon.sh

#include wait.sh

#include env-file.sh

#include node-files.sh

socket_is_free() {
  ! echo test | socat - UNIX-CONNECT:/var/run/openshift-sdn/cni-server.sock >/dev/null 2>&1
}

#include pod-kubeconfig.sh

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
# shellcheck disable=SC2154 # node-files.sh sets them
exec openshift start network "--config=$node_config" "--kubeconfig=$pod_kubeconfig" "--loglevel=${DEBUG_LOGLEVEL:-2}"
