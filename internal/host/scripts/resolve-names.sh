#!/bin/bash
# Prints each address of each name among the arguments.
set -uo pipefail
for name in "$@"; do
	timeout 60 getent ahosts -- "$name" 2>/dev/null | while read -r address _; do
		printf '%s\t%s\n' "$name" "$address"
	done
done
printf 'end\n'
