#!/bin/bash
# Has OpenShift read the node configuration on standard input, as the kubelet's launcher will.
set -euo pipefail
umask 077
# Beside the live file, because relative paths in it start at its directory.
candidate=/etc/origin/node/node-config.yaml.okdup
trap 'rm -f -- "$candidate"' EXIT
cat >"$candidate"
if [[ -x /usr/bin/openshift-node-config ]]; then
	/usr/bin/openshift-node-config "--config=$candidate" >/dev/null
else
	/usr/bin/openshift start node --write-flags "--config=$candidate" >/dev/null
fi
