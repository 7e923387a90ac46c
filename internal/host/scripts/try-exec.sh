#!/bin/bash
# Runs a command that does nothing in a running container, as a kubelet runs an exec probe.
# Arguments: docker or crictl, the option with which that picks a label, the container's name in its pod.
set -euo pipefail
client=$1 option=$2 name=$3

running=$("$client" ps -q "${option}io.kubernetes.container.name=$name")
if [[ -z $running ]]; then
	echo "no container named $name is running" >&2
	exit 1
fi
"$client" exec "${running%%$'\n'*}" true >&2
