#!/bin/bash
# Stops the containers of some names in a namespace's pods. A kubelet that runs starts them again.
# Arguments: docker or crictl, namespace, names.
set -euo pipefail
client=$1 namespace=$2
shift 2

daemon=docker
if [[ $client == crictl ]]; then
	daemon=cri-o
fi
systemctl is-active --quiet "$daemon" || exit 0
for name in "$@"; do
	running=$(containers "$client" "$namespace" "$name")
	for id in $running; do
		"$client" stop -t 30 "$id" >/dev/null
	done
done
