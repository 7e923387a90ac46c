#!/bin/bash
# Has CRI-O pull each image among the arguments that it does not have.
set -euo pipefail
for image in "$@"; do
	if [[ $(crictl inspecti "$image" 2>/dev/null) != *repoTags* ]]; then
		crictl pull "$image"
	fi
done
