#!/bin/bash
# Has OpenShift validate the node configuration on standard input, and starts nothing.
# usage: try-node-config [IMAGE]. With the node's image it runs that one's programs, and otherwise the host's.
set -euo pipefail

dir=$(mktemp -d /var/tmp/okdup-trial.XXXXXX)
trap 'rm -rf -- "$dir"' EXIT
config=$dir/node-config.yaml
cat >"$config"

openshift=(/usr/bin/openshift)
if [[ $# -gt 0 ]]; then
	openshift=(docker run --rm --net=none --security-opt label=disable -v "$dir:$dir:ro" --entrypoint /usr/bin/openshift "$1")
elif [[ -x /usr/bin/openshift-node-config ]]; then
	# From 3.11 on, only this works out the kubelet's flags.
	/usr/bin/openshift-node-config "--config=$config" >/dev/null
fi

# No command only validates. This one has no kubelet, and reads its kubeconfig after the validation and
# before it touches the host. No file can be made in /proc, so it always ends there.
kubeconfig=/proc/okdup-trial.kubeconfig
said=$("${openshift[@]}" start network "--config=$config" "--kubeconfig=$kubeconfig" 2>&1) || true
if [[ $said != *"open $kubeconfig: no such file or directory"* ]]; then
	printf '%s\n' "$said" >&2
	exit 1
fi
