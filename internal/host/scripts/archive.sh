#!/bin/bash
# Packs the paths that exist into a private archive, and prints its SHA-256. An archive that is
# already there is older, and so the better one: it stays.
# Arguments: archive, absolute paths.
set -euo pipefail
archive=$1
shift

umask 077
if [[ ! -e $archive ]]; then
	present=()
	for path in "$@"; do
		if [[ -e $path ]]; then
			present+=("${path#/}")
		fi
	done
	mkdir -p -- "${archive%/*}"
	tar --selinux --acls --xattrs -czf "$archive.partial" -C / "${present[@]}"
	mv -T -- "$archive.partial" "$archive"
fi
sha256sum <"$archive"
