#!/bin/bash
# Prints each image among the arguments that the host does not have.
set -uo pipefail
for image in "$@"; do
	if ! docker inspect --type=image "$image" >/dev/null 2>&1 && ! crictl inspecti "$image" >/dev/null 2>&1; then
		printf 'missing\t%s\n' "$image"
	fi
done
printf 'end\n'
