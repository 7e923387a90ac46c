#!/bin/bash
# Prints the last lines of a pod's newest container, and before them those of the one that it replaced.
# Arguments: docker or crictl, the pod's namespace, the container's name.
set -euo pipefail
client=$1
newest='' previous=''
for container in $(containers "$@" -a); do
	if [[ -z $newest ]]; then
		newest=$container
	elif [[ -z $previous ]]; then
		previous=$container
	fi
done
if [[ -n $previous ]]; then
	echo "-- the previous container:"
	# The kubelet may have removed it since.
	"$client" logs --tail 15 "$previous" 2>&1 || true
	echo "-- the newest container:"
fi
if [[ -n $newest ]]; then
	"$client" logs --tail 15 "$newest" 2>&1
fi
