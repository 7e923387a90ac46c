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
			# Of a link, tar takes only the link.
			if [[ -L $path ]]; then
				target=$(readlink -f -- "$path")
				present+=("${target#/}")
			fi
		fi
	done
	if [[ ${#present[@]} -eq 0 ]]; then
		echo "there is nothing to back up: none of $* exists" >&2
		exit 1
	fi
	mkdir -p -- "${archive%/*}"
	tar --selinux --acls --xattrs -czf "$archive.partial" -C / -- "${present[@]}"
	dd of="$archive.partial" conv=notrunc,fsync status=none </dev/null
	mv -T -- "$archive.partial" "$archive"
fi
sha256sum <"$archive"
