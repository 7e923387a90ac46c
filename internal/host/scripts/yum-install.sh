#!/bin/bash
# Runs one yum install, after making sure of each package: yum 3 exits 0 if it finds only some.
# The excluders stay on; only this transaction looks past them.
# Arguments: "install" or "download", packages.
set -euo pipefail
options=(-y -q --disableexcludes=main)
if [[ $1 == download ]]; then
	options+=(--downloadonly)
fi
shift

for package in "$@"; do
	if yum -q --disableexcludes=main list "$package" >/dev/null; then
		continue
	elif yum -q list >/dev/null 2>&1; then
		echo "no enabled yum repository offers $package" >&2
	else
		echo "an enabled yum repository does not answer: disable it, or point it at a mirror that does." \
			"CentOS 7 has moved from mirror.centos.org to vault.centos.org" >&2
	fi
	exit 1
done
yum "${options[@]}" install "$@"
