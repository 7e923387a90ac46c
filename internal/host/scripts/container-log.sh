#!/bin/bash
# Prints the last lines of the newest container with this name in its pod, if there is one.
set -euo pipefail
container=$(docker ps -l -q --filter "label=io.kubernetes.container.name=$1")
if [[ -n $container ]]; then
	docker logs --tail 15 "$container" 2>&1
fi
