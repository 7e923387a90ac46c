#!/bin/bash
# Prints the digest that its registry has for each image among the arguments, or the last words of a refusal.
set -uo pipefail
if ! command -v skopeo >/dev/null; then
	printf 'no-skopeo\nend\n'
	exit
fi

digest='"Digest": *"(sha256:[0-9a-f]+)"'
for image in "$@"; do
	# Registries drop requests now and then.
	for _ in 1 2; do
		said=$(timeout 30 skopeo inspect "docker://$image" 2>&1)
		status=$?
		if [[ $status == 0 && $said =~ $digest ]]; then
			printf 'digest\t%s\t%s\n' "$image" "${BASH_REMATCH[1]}"
			continue 2
		fi
	done
	printf 'refused\t%s\t%s\n' "$image" "$(printf '%s' "$said" | base64 -w0)"
	# A registry that is out of reach would take as long for each of the others.
	if [[ $status == 124 || $said == *'i/o timeout'* ]]; then
		break
	fi
done
printf 'end\n'
