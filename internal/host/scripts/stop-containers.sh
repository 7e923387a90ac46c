#!/bin/bash
# Stops the containers that the kubelet started. GlusterFS's go on serving: they use the host's network.
# Argument: the name that they have in their pod, or nothing for all.
set -euo pipefail
prefix=k8s_${1:+$1_} containers=()

systemctl is-active --quiet docker || exit 0
running=$(docker ps --format '{{.ID}}:{{.Names}}')
for container in $running; do
	if [[ $container == *:"$prefix"* && $container != *_glusterfs-* ]]; then
		containers+=("${container%%:*}")
	fi
done
if [[ ${#containers[@]} -gt 0 ]]; then
	docker stop -t 30 "${containers[@]}" >/dev/null
fi
