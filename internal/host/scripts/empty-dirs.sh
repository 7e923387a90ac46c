#!/bin/bash
# Prints a line for each folder among the arguments: missing, empty, filled or unread. It changes nothing.
# Folders and sockets hold no data. The kubelet itself makes a folder for each subPath.
set -uo pipefail
for folder in "$@"; do
	if [[ ! -e $folder ]]; then
		printf 'missing\n'
	elif ! first=$(timeout 20 find "$folder" ! -type d ! -type s -print -quit 2>/dev/null); then
		printf 'unread\n'
	elif [[ -n $first ]]; then
		printf 'filled\n'
	else
		printf 'empty\n'
	fi
done
printf 'end\n'
