#!/bin/bash
# Runs a command that does nothing in a running container, as a kubelet runs an exec probe.
# Arguments: docker or crictl, the pod's namespace, the container's name.
set -euo pipefail
client=$1 name=$3

running=$(containers "$@")
if [[ -z $running ]]; then
	echo "no container named $name is running" >&2
	exit 1
fi
"$client" exec "${running%%$'\n'*}" true >&2
