#!/bin/bash
# Has CRI-O pull each image among the arguments.
set -euo pipefail
for image in "$@"; do
	crictl pull "$image"
done
