#!/bin/bash
# Notes which packages are installed, and stores a copy of those that a repository still has.
# Arguments: folder, the list's text, the id of a repository to use even if it is disabled, the packages
# to store as NAME-VERSION-RELEASE.
set -euo pipefail
folder=$1 list=$2 retired=$3 partial=$1.partial
shift 3

umask 077
mkdir -p -- "$folder"
if [[ ! -e $folder/list ]]; then
	printf '%s' "$list" | dd of="$folder/list.partial" conv=fsync status=none
	mv -T -- "$folder/list.partial" "$folder/list"
fi

rm -rf -- "$partial"
mkdir -- "$partial"
# That repository may not exist, or may be disabled because it is dead.
with_retired() { approved "$1" --enablerepo="$retired" "${@:2}" 2>/dev/null || approved "$@"; }
if [[ $# -gt 0 ]]; then
	forget_indexes
	with_retired yum --setopt=keepcache=0 --downloadonly --downloaddir="$partial" reinstall "$@"
fi
for package in "$@"; do
	# yum 3 exits 0 if it finds only some, and copies nothing from a repository on the host's own disk.
	if ! file=$(file_of "$partial" "$package"); then
		with_retired yumdownloader --destdir="$partial" "$package" >&2 || true
		if ! file=$(file_of "$partial" "$package"); then
			echo "neither yum nor yumdownloader, which is in yum-utils, fetched $package" >&2
			exit 1
		fi
	fi
	dd of="$file" conv=nocreat,notrunc,fsync status=none </dev/null
	mv -f -- "$file" "$folder/"
done
rm -rf -- "$partial"

# An empty file stood for a package that was still to be fetched.
for file in "$folder"/*.rpm; do
	if [[ ! -s $file ]]; then
		rm -f -- "$file"
	fi
done
