#!/bin/bash
set -euo pipefail

#include daemon.sh

#include wait.sh

#include env-file.sh

#include node-files.sh

#include pod-kubeconfig.sh

wait_until "the node has its 3.10 credentials and configuration" node_is_bootstrapped
write_pod_kubeconfig
if [[ -f $NODE_SYSCONFIG ]]; then
  export_env_file "$NODE_SYSCONFIG"
fi
# shellcheck disable=SC2154 # node-files.sh sets them
exec openshift start network --disable=plugins --enable=proxy,dns "--config=$node_config" "--kubeconfig=$pod_kubeconfig" "--loglevel=${DEBUG_LOGLEVEL:-2}"
