#!/bin/bash
# master-restart COMPONENT stops a static pod, which the kubelet then starts again.
set -euo pipefail
docker stop "$(docker ps -l -q --filter "label=openshift.io/component=$1" --filter label=io.kubernetes.container.name=POD)" >/dev/null
