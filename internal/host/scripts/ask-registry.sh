#!/bin/bash
# Asks for each image among the arguments without pulling it, and prints the last words of each refusal.
set -uo pipefail
if ! command -v skopeo >/dev/null; then
	printf 'no-skopeo\nend\n'
	exit
fi

# The way that a pull would take. As for systemd, an environment file wins over a drop-in's Environment.
names='((HTTPS?|NO)_PROXY|(https?|no)_proxy)'
proxies=$(
	grep -hE '^ *Environment=' /etc/systemd/system/docker.service.d/*.conf 2>/dev/null | grep -oE "$names=[^\"' ]*"
	grep -hE "^(export )?$names=" /etc/sysconfig/docker /etc/sysconfig/crio-network 2>/dev/null
)
while IFS='=' read -r name value; do
	value=${value#[\"\']}
	[[ -z $name ]] || export "${name#export }=${value%[\"\']}"
done <<<"$proxies"

for image in "$@"; do
	# Registries drop requests now and then.
	for _ in 1 2; do
		if said=$(timeout 30 skopeo inspect --raw "docker://$image" 2>&1 >/dev/null); then
			continue 2
		fi
	done
	printf 'refused\t%s\t%s\n' "$image" "$(printf '%s' "$said" | base64 -w0)"
done
printf 'end\n'
