#!/bin/bash
# Has OpenShift validate the master configuration on standard input. That must hold a mistake, or an API starts.
# Arguments: none for the host's own program; or an image, and then more volumes for Docker.
set -euo pipefail
umask 077
# Beside the live file, because relative paths in it start at its directory.
candidate=/etc/origin/master/master-config.yaml.okdup
trap 'rm -f -- "$candidate"' EXIT
cat >"$candidate"
# A connection that breaks ends the input early, and the rest may be valid.
if ! grep -q okdup-trial "$candidate"; then
	echo "the configuration arrived without its deliberate mistake" >&2
	exit 1
fi

openshift=(/usr/bin/openshift)
if [[ $# -gt 0 ]]; then
	image=$1
	shift
	openshift=(docker run --rm --net=none --security-opt=label=disable --entrypoint=/usr/bin/openshift)
	for folder in /etc/origin/master /etc/origin/cloudprovider /etc/pki; do
		# Docker would create a missing one.
		if [[ -d $folder ]]; then
			openshift+=(-v "$folder:$folder:ro")
		fi
	done
	for volume in "$@"; do
		openshift+=(-v "$volume:ro")
	done
	openshift+=("$image")
fi
"${openshift[@]}" start master api "--config=$candidate"
