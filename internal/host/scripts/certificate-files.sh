#!/bin/bash
# Names the files that may hold a certificate, and changes nothing.
# Arguments: folders.
set -uo pipefail

for folder in "$@"; do
	for file in "$folder"/*.{crt,cert,pem,kubeconfig}; do
		if [[ -f $file ]]; then
			printf 'file\t%s\n' "$file"
		fi
	done
done
for file in /etc/docker/certs.d/*/*.crt /etc/pki/ca-trust/source/anchors/*; do
	if [[ -f $file ]]; then
		printf 'file\t%s\n' "$file"
	fi
done
printf 'end\n'
