#!/bin/bash
# Prints a host's clock, memory, kernel and free space, and changes nothing.
# Arguments: a name that the host has to resolve or nothing, the folders whose free space counts.
set -uo pipefail
name=$1
shift

printf 'clock\t%s\n' "$(date +%s)"
printf 'kernel\t%s\n' "$(uname -r)"
printf 'release\t%s\n' "$(head -n 1 /etc/redhat-release 2>/dev/null)"
grep '^MemTotal:' /proc/meminfo | while read -r _ kibibytes _; do
	printf 'memory\t%s\n' "$kibibytes"
done
for folder in "$@"; do
	df -P -k -- "$folder" 2>/dev/null | tail -n +2 | while read -r _ _ _ available _; do
		printf 'free\t%s\t%s\n' "$available" "$folder"
	done
done
# Local file systems only: df would hang on a dead NFS volume of some pod.
timeout 20 df -P -k -l 2>/dev/null | while read -r device _ _ available _ folder; do
	if [[ $device == /* ]]; then
		printf 'mount\t%s\t%s\n' "$available" "$folder"
	fi
done
if [[ -n $name ]]; then
	# "hosts" would first wait for DNS to give an IPv6 address, even for a name in /etc/hosts.
	timeout 60 getent ahosts -- "$name" >/dev/null 2>&1
	printf 'lookup\t%s\n' "$?"
fi
printf 'end\n'
