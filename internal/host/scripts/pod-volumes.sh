#!/bin/bash
# Prints the folder of each emptyDir volume under a kubelet's root folder. It changes nothing.
set -uo pipefail
for folder in "$1"/pods/*/volumes/kubernetes.io~empty-dir/*; do
	if [[ -d $folder ]]; then
		printf '%s\n' "$folder"
	fi
done
printf 'end\n'
