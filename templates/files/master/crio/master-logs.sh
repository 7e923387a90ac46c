#!/bin/bash
# Prints the log of the api, controllers or etcd. Options go to crictl logs or journalctl.
set -euo pipefail

#include crio-pod.sh

#include master-unit.sh

[[ $# -ge 2 && -n $1 && -n $2 ]] || die "usage: master-logs api|controllers|etcd CONTAINER [OPTION...]"
component=$1
name=$2
shift 2

if unit=$(unit_of "$component"); then
  exec journalctl -u "$unit" "$@"
fi

container=$(container_of "$component" "$name")
[[ -n $container ]] || die "the $component pod is stopped or has no container $name"
exec crictl logs "$@" "$container"
