# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that include this use them
node_config=/etc/origin/node/node-config.yaml
node_kubeconfig=/etc/origin/node/node.kubeconfig
pod_kubeconfig=/tmp/kubeconfig
