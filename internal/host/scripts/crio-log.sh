#!/bin/bash
# Prints the last lines of CRI-O's newest container with this name in its pod, if there is one.
set -euo pipefail
container=$(crictl ps -l -q --label "io.kubernetes.container.name=$1")
if [[ -n $container ]]; then
	crictl logs --tail 15 "$container" 2>&1
fi
