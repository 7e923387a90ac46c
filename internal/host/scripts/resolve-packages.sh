#!/bin/bash
# Prints what yum says to an install that it is then denied. Only yum's own cache may change.
# Arguments: packages. Standard input: a line for each repository file that the host is still to get,
# with its name and its content in base64.
set -euo pipefail
umask 077
folder=$(mktemp -d /run/okdup-repos.XXXXXXXX)
trap 'rm -rf -- "$folder"' EXIT

for file in /etc/yum.repos.d/*.repo; do
	if [[ -f $file ]]; then
		# yum drops what it has cached of a repository whose file looks newer.
		cp -p -- "$file" "$folder/"
	fi
done
while read -r name content; do
	printf '%s' "$content" | base64 -d >"$folder/$name"
done

# Without autosavets, yum 3 would leave the denied transaction in /tmp. Without alwaysprompt, it might not ask at all.
LC_ALL=C timeout 600 yum --assumeno --disableexcludes=main --setopt=reposdir="$folder" --setopt=autosavets=false --setopt=alwaysprompt=true install "$@" 2>&1 ||
	printf '\nstatus %s\n' "$?"
