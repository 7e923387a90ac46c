#!/bin/bash
# Prints the path of each drop-in that an administrator has given the units among the arguments.
set -uo pipefail
for unit in "$@"; do
	for file in "/etc/systemd/system/$unit.service.d/"*.conf; do
		if [[ -f $file ]]; then
			printf '%s\n' "$file"
		fi
	done
done
printf 'end\n'
