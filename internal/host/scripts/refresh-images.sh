#!/bin/bash
# Pulls each image among the arguments, also if the host has it: its tag may have moved since.
set -euo pipefail
for image in "$@"; do
	if ! digests=$(docker inspect --type=image --format '{{.RepoDigests}}' "$image" 2>/dev/null); then
		docker pull "$image"
	# One without a digest was loaded or built here, and stays. So does one whose registry is out of reach.
	elif [[ $digests == *@* ]]; then
		docker pull "$image" || true
	fi
done
