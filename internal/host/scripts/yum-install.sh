#!/bin/bash
# Runs one yum install, after making sure of each package: yum 3 exits 0 if it finds only some.
# Arguments: a mode, packages. "download" fetches them and tests their signatures and the transaction,
# which --downloadonly would not. "install" goes by the indexes of that test, and "fetch-and-install" by new ones.
set -euo pipefail
mode=$1 options=(--setopt=keepcache=0)
shift

if [[ $mode != install ]]; then
	forget_indexes
fi
if [[ $mode == download ]]; then
	options=(--setopt=tsflags=test --setopt=keepcache=1)
fi

for package in "$@"; do
	if pinned yum -q list "$package" >/dev/null; then
		continue
	elif pinned yum -q list >/dev/null 2>&1; then
		echo "no enabled yum repository offers $package" >&2
	else
		echo "an enabled yum repository does not answer: disable it, or point it at a mirror that does." \
			"CentOS 7 has moved from mirror.centos.org to vault.centos.org" >&2
	fi
	exit 1
done
approved yum "${options[@]}" install "$@"
