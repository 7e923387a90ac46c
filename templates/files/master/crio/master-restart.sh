#!/bin/bash
# Restarts the api, controllers or etcd. A static pod is only stopped here; the
# kubelet starts it again.
set -euo pipefail

#include crio-pod.sh

#include master-unit.sh

component=${1:-}
[[ -n $component ]] || die "usage: master-restart api|controllers|etcd"

if unit=$(unit_of "$component"); then
  exec systemctl restart "$unit"
fi

sandbox=$(sandbox_of "$component")
if [[ -z $sandbox ]]; then
  case $component in
    api) manifest=apiserver.yaml ;;
    controllers) manifest=controller.yaml ;;
    *) manifest=$component.yaml ;;
  esac
  [[ -f /etc/origin/node/pods/$manifest ]] || die "this host has no unit or static pod for $component"
  # openshift-ansible calls this right after writing a manifest, and needs success.
  echo "master-restart: the kubelet has yet to start the $component pod; nothing to stop" >&2
  exit 0
fi

crictl stopp "$sandbox" >/dev/null
