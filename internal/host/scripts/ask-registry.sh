#!/bin/bash
# Asks for each image among the arguments without pulling it, and prints the last words of each refusal.
set -uo pipefail
if ! command -v skopeo >/dev/null; then
	printf 'no-skopeo\nend\n'
	exit
fi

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
