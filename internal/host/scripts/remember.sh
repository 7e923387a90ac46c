#!/bin/bash
# Keeps what packages, systemctl or pods are about to change. An argument that is not a path is a
# unit, and stands for the links that enable it.
# Arguments: originals folder, paths and units.
set -euo pipefail
originals=$1 paths=()
shift

for name in "$@"; do
	if [[ $name == /* ]]; then
		paths+=("$name")
		continue
	fi
	paths+=("/etc/systemd/system/multi-user.target.wants/$name")
	for link in /etc/systemd/system/*.wants/"$name" /etc/systemd/system/*.requires/"$name"; do
		if [[ -L $link ]]; then
			paths+=("$link")
		fi
	done
done
umask 077
keep "$originals" "${paths[@]}"
