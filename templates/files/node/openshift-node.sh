#!/bin/bash
# Starts the kubelet with the flags that the node's configuration works out to.
set -euo pipefail

node_dir=/etc/origin/node
client_ca=$node_dir/client-ca.crt
bootstrap=$node_dir/bootstrap.kubeconfig

print_cluster_ca() {
  oc config "--config=$bootstrap" view --raw --minify \
    -o 'go-template={{ index .clusters 0 "cluster" "certificate-authority-data" }}' | base64 -d -
}

# The CA takes its name only when it is whole, so a failed start is tried afresh.
if [[ ! -s $client_ca && -f $bootstrap ]]; then
  if print_cluster_ca >"$client_ca.new" && [[ -s $client_ca.new ]]; then
    mv "$client_ca.new" "$client_ca"
  else
    rm -f "$client_ca.new"
    echo "openshift-node: cannot read certificate-authority-data from $bootstrap" >&2
    exit 1
  fi
fi

# The sync pod writes node-config.yaml, and it needs a running kubelet first.
node_config=$node_dir/node-config.yaml
[[ -f $node_config ]] || node_config=$node_dir/bootstrap-node-config.yaml

# The flags come as one line, in Go's double quotes, within which a shell would still run $(...) and `...`.
quoted_flags=$(/usr/bin/openshift-node-config "--config=$node_config" | sed 's/[$`]/\\&/g')
eval "set -- $quoted_flags"
exec /usr/bin/hyperkube kubelet "--v=${DEBUG_LOGLEVEL:-2}" "$@"
