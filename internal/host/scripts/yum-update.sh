#!/bin/bash
# Updates the operating system, or lists what that would update. The excluders count here.
# Arguments: "list" or "update", the packages to leave as they are.
set -euo pipefail
mode=$1 options=()
shift
for package in "$@"; do
	options+=("--exclude=$package")
done
# shellcheck disable=SC2154 # yum.sh sets it
options+=(--color=never --setopt=cachedir="$yum_cache" --setopt=exit_on_lock=0 --setopt=skip_broken=0 --setopt=tsflags=)

forget_indexes
if [[ $mode == update ]]; then
	yum "${options[@]}" --setopt=assumeno=0 -y -q update
	exit
fi
# 100 says that there are updates.
LC_ALL=C yum "${options[@]}" -q check-update || [[ $? == 100 ]]
