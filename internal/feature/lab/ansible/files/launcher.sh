#!/bin/bash
# Starts the kubelet from the group's configuration, or from the old one until that has come.
set -euo pipefail
dir=/etc/origin/node
if [[ ! -f $dir/client-ca.crt ]]; then
	oc config --config=$dir/bootstrap.kubeconfig view --raw --minify -o go-template='{{index .clusters 0 "cluster" "certificate-authority-data"}}' | base64 -d >$dir/client-ca.crt
fi
config=$dir/node-config.yaml
[[ -f $config ]] || config=$dir/bootstrap-node-config.yaml
flags=$(/usr/bin/openshift-node-config --config=$config)
eval "exec /usr/bin/hyperkube kubelet --v=${DEBUG_LOGLEVEL:-2} $flags"
