#!/bin/bash
# Takes a stopped node's credentials, with the copies that okdup has kept of them. Volumes, images and logs stay.
# Arguments: okdup's folder, the node's folder.
set -euo pipefail
state=$1 node=$2

rm -rf -- "$node"/certificates "$node"/*.kubeconfig "$node"/*.key
for folder in "$state"/*/; do
	if [[ -d $folder ]]; then
		rm -rf -- "$folder"originals"$node" "$folder"*.tar.gz
	fi
done
