#!/bin/bash
# Prints what yum says to an install that it is then denied. Only okdup's yum cache may change.
# Arguments: packages. Standard input: a line for each repository file that the host is still to get,
# with its name and its content in base64.
set -euo pipefail
umask 077
folder=$(mktemp -d /run/okdup-repos.XXXXXXXX)
trap 'rm -rf -- "$folder"' EXIT

for file in /etc/yum.repos.d/*.repo; do
	if [[ -f $file ]]; then
		cp -- "$file" "$folder/"
	fi
done
while read -r name content; do
	printf '%s' "$content" | base64 -d >"$folder/$name"
done

# shellcheck disable=SC2317 # pinned calls it
yum_in_time() { LC_ALL=C timeout 600 yum "$@"; }

forget_indexes
pinned yum_in_time -d 2 --assumeno --setopt=reposdir="$folder$(other_folders)" install "$@" 2>&1 ||
	printf '\nstatus %s\n' "$?"
