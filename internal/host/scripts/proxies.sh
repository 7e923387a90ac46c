#!/bin/bash
# Sends skopeo the way that a pull would take. As for systemd, an environment file wins over a drop-in's Environment.
names='((HTTPS?|NO)_PROXY|(https?|no)_proxy)'
proxies=$(
	grep -hE '^ *Environment=' /etc/systemd/system/docker.service.d/*.conf 2>/dev/null | grep -oE "$names=[^\"' ]*"
	grep -hE "^(export )?$names=" /etc/sysconfig/docker /etc/sysconfig/crio-network 2>/dev/null
)
while IFS='=' read -r name value; do
	value=${value#[\"\']}
	[[ -z $name ]] || export "${name#export }=${value%[\"\']}"
done <<<"$proxies"
