#!/bin/bash
# master-logs COMPONENT CONTAINER prints a static pod's log.
set -euo pipefail
exec docker logs "${@:3}" "$(docker ps -l -a -q --filter "label=io.kubernetes.container.name=$2")"
