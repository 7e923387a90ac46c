#!/bin/bash
# master-exec COMPONENT CONTAINER COMMAND... runs a command in a static pod.
set -euo pipefail
exec crictl exec "$(crictl ps -l -q --label "io.kubernetes.container.name=$2")" "${@:3}"
