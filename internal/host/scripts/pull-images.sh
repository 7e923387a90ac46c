#!/bin/bash
# Pulls each image among the arguments that the host does not have.
set -euo pipefail
for image in "$@"; do
	if ! docker inspect --type=image "$image" >/dev/null 2>&1; then
		docker pull "$image"
	fi
done
