#!/bin/bash
# Has CRI-O pull each image among the arguments. One that it has stays, if its registry is out of reach.
set -euo pipefail
for image in "$@"; do
	crictl pull "$image" || [[ $(crictl inspecti "$image" 2>/dev/null) == *repoTags* ]]
done
