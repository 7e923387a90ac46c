#!/bin/bash
# Notes which hook ran, and how far the host had come.
set -euo pipefail
hook=${OKDUP_HOOK#openshift_}
state=$(rpm -q --qf '%{VERSION}' origin-node)
if systemctl is-active --quiet origin-master-api; then
	state+=" service"
fi
if [[ -e /etc/origin/node/pods/apiserver.yaml ]]; then
	state+=" pod"
fi
echo "${hook%_hook} $state" >>/var/tmp/hooks
