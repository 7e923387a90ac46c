#!/bin/bash
# Prints a node's name, packages and service, as observe.sh does, and its kubelet's certificates without their keys.
# It changes nothing. read-files.sh follows, and gets the arguments that are left.
# Arguments: the prefix of the packages, the node's folder.
set -uo pipefail
prefix=$1 folder=$2
shift 2

printf 'hostname\t%s\n' "$(hostname)"
# rpm fails for a package that is not installed.
rpm -q --qf 'package\t%{NAME}\t%{VERSION}\t%{RELEASE}\n' "$prefix" "$prefix-hyperkube" "$prefix-node" "$prefix-clients"
unit=$(systemctl show -p LoadState -p ActiveState -- "$prefix-node")
printf 'unit\t%s\n' "${unit//$'\n'/$'\t'}"
for file in "$folder"/certificates/kubelet-{client,server}-current.pem "$folder"/server.crt "$folder"/system:node:*.crt; do
	if [[ -f $file ]]; then
		printf 'certificate\t%s\t%s\n' "$file" "$(sed -n '/^-----BEGIN CERTIFICATE-----/,/^-----END CERTIFICATE-----/p' "$file" | base64 -w0)"
	fi
done
printf 'end\n'
