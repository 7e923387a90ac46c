#!/bin/bash
# Behaves as openshift-ansible's sync pod: it idles until the node has a group, and then restarts the
# kubelet at each change of the group's ConfigMap. It ends when the group's name changes. 3.10's also
# restarts the kubelet at its own start, and 3.11's only if the node has a volume-config.yaml.
set -euo pipefail
release='{{.Release}}'
unset KUBECONFIG
dir=/etc/origin/node
trap 'exit 0' TERM
pause() { sleep "$1" & wait $!; }

until group=$(cat /etc/sysconfig/*-node | sed -n 's/^BOOTSTRAP_CONFIG_NAME=//p') && [[ -n $group ]]; do
	pause 15
done
(
	while [[ $(cat /etc/sysconfig/*-node | sed -n 's/^BOOTSTRAP_CONFIG_NAME=//p') == "$group" ]]; do
		sleep 15
	done
	kill "${$}" # the kubelet would turn two dollars into one
) &
mkdir -p $dir/tmp
installed=
print_flags=(openshift start node --write-flags)
if [[ $release == 3.11 ]]; then
	print_flags=(openshift-node-config)
	[[ ! -f $dir/node-config.yaml || -f $dir/volume-config.yaml ]] || installed=$(md5sum <$dir/node-config.yaml | cut -d' ' -f1)
fi
while :; do
	token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)
	if ! oc extract "configmaps/$group" -n openshift-node --to=$dir/tmp --confirm --config=$dir/node.kubeconfig --token="$token" >/dev/null; then
		pause 15
		continue
	fi
	if [[ -s /etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE ]]; then
		echo "nodeName: $(cat /etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE)" >>$dir/tmp/node-config.yaml
	fi
	sum=$(md5sum <$dir/tmp/node-config.yaml | cut -d' ' -f1)
	if [[ -f $dir/tmp/volume-config.yaml ]] && ! cmp -s $dir/tmp/volume-config.yaml $dir/volume-config.yaml; then
		mv $dir/tmp/volume-config.yaml $dir/volume-config.yaml
		installed=
	fi
	if [[ $sum != "$installed" || ! -f $dir/node-config.yaml ]]; then
		mv $dir/tmp/node-config.yaml $dir/node-config.yaml
		if ! flags=$("${print_flags[@]}" --config=$dir/node-config.yaml); then
			pause 10
			continue
		fi
		read -ra labels <<<"$(echo "$flags" | tr -d "'\"" | tr ' ' '\n' | sed -n 's/^--node-labels=//p' | tr ',\n' '  ')"
		if ((${#labels[@]})) && ! oc label --config=$dir/node.kubeconfig "node/$NODE_NAME" "${labels[@]}" --overwrite || ! pkill -f '^/usr/bin/hyperkube kubelet'; then
			pause 10
			continue
		fi
		installed=$sum
	fi
	oc annotate --config=$dir/node.kubeconfig "node/$NODE_NAME" "node.openshift.io/md5sum=$sum" --overwrite >/dev/null
	pause 180
done
