#!/bin/bash
# master-exec COMPONENT CONTAINER COMMAND... runs a command in a static pod.
set -euo pipefail
exec docker exec "$(docker ps -l -q --filter "label=io.kubernetes.container.name=$2")" "${@:3}"
