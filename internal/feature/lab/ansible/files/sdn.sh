#!/bin/bash
# Behaves as openshift-ansible's sdn pod: it takes over as soon as nothing listens on the CNI socket
# and the node has a configuration, even if that is 3.9's.
set -euo pipefail
dir=/etc/origin/node
trap 'rm -f /etc/cni/net.d/80-openshift-network.conf; exit 0' TERM
rounds=0
another_round() {
	((++rounds <= 41)) || { echo "$1" >&2; exit 1; }
	sleep 15 & wait
}
while socat - UNIX-CONNECT:/var/run/openshift-sdn/cni-server.sock </dev/null >/dev/null 2>&1; do
	another_round "another process still listens on the CNI socket"
done
rounds=0
until [[ -f $dir/node-config.yaml ]]; do
	another_round "the node still has no configuration"
done
release='{{.Release}}'
rm -f /etc/cni/net.d/80-openshift-network.conf
[[ $release == 3.11 ]] || rm -rf /etc/cni/net.d/* /host/opt/cni/bin/*
cp /opt/cni/bin/* /host/opt/cni/bin/

identity=$dir/node.kubeconfig
if [[ ! -f $identity ]]; then
	old=("$dir"/system*.kubeconfig)
	identity=${old[0]}
fi
oc config --config="$identity" view --flatten >/tmp/kubeconfig
oc config --config=/tmp/kubeconfig set-credentials sa --token="$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)"
oc config --config=/tmp/kubeconfig set-context "$(oc config --config=/tmp/kubeconfig current-context)" --user=sa
exec openshift start network --config=$dir/node-config.yaml --kubeconfig=/tmp/kubeconfig --loglevel=2
