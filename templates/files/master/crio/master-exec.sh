#!/bin/bash
# Runs a command in a container of the api, controllers or etcd static pod.
set -euo pipefail

#include crio-pod.sh

[[ $# -ge 3 && -n $1 && -n $2 ]] || die "usage: master-exec api|controllers|etcd CONTAINER COMMAND..."
component=$1
name=$2
shift 2

# A master with no static pods still has these programs on the host.
if [[ -z $(ls -A /etc/origin/node/pods 2>/dev/null) ]]; then
  exec "$@"
fi

container=$(container_of "$component" "$name")
[[ -n $container ]] || die "the $component pod is stopped or has no container $name"
exec crictl exec "$container" "$@"
