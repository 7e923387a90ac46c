#!/bin/bash
# master-restart COMPONENT stops a static pod, which the kubelet then starts again.
set -euo pipefail
crictl stopp "$(crictl pods -l -q --label "openshift.io/component=$1" --label io.kubernetes.container.name=POD)" >/dev/null
