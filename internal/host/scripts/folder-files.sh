#!/bin/bash
# Names every file below some folders, but for hidden ones, and changes nothing.
set -uo pipefail

list() {
	local entry
	for entry in "$1"/*; do
		if [[ -d $entry && ! -L $entry ]]; then
			list "$entry"
		elif [[ -f $entry ]]; then
			printf 'file\t%s\n' "$entry"
		fi
	done
}

for folder in "$@"; do
	list "$folder"
done
printf 'end\n'
