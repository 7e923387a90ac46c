#!/bin/bash
# master-logs COMPONENT CONTAINER prints a static pod's log.
set -euo pipefail
exec crictl logs "${@:3}" "$(crictl ps -l -q --label "io.kubernetes.container.name=$2")"
