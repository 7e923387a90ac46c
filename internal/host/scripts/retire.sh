#!/bin/bash
# Removes files or folders, each after it is kept under the originals folder.
# Arguments: originals folder, paths.
set -euo pipefail
originals=$1
shift

umask 077
for path in "$@"; do
	if [[ ! -e $path && ! -L $path ]]; then
		continue
	fi
	if [[ ! -e $originals$path && ! -L $originals$path ]]; then
		mkdir -p -- "$originals${path%/*}"
		rm -rf -- "$originals$path.partial"
		cp -a -- "$path" "$originals$path.partial"
		mv -T -- "$originals$path.partial" "$originals$path"
	fi
	rm -rf -- "$path"
done
