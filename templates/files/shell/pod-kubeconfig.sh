# shellcheck shell=bash
# shellcheck disable=SC2154 # node-files.sh sets them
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
