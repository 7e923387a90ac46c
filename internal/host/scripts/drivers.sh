#!/bin/bash
# Prints the name of each FlexVolume driver that the first folder has and the second lacks.
set -uo pipefail
for driver in "$1"/*; do
	if [[ -d $driver && ! -d $2/${driver##*/} ]]; then
		printf '%s\n' "${driver##*/}"
	fi
done
printf 'end\n'
