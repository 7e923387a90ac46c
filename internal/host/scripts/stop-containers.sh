#!/bin/bash
# Stops the containers that the kubelet started. GlusterFS's go on serving: they use the host's network.
set -euo pipefail
containers=()

systemctl is-active --quiet docker || exit 0
running=$(docker ps --format '{{.ID}}:{{.Names}}')
for container in $running; do
	if [[ $container == *:k8s_* && $container != *_glusterfs-* ]]; then
		containers+=("${container%%:*}")
	fi
done
if [[ ${#containers[@]} -gt 0 ]]; then
	docker stop -t 30 "${containers[@]}" >/dev/null
fi
