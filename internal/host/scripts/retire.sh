#!/bin/bash
# Removes files or folders, each after it is kept under the originals folder.
# Arguments: originals folder, paths.
set -euo pipefail
originals=$1
shift

umask 077
for path in "$@"; do
	keep "$originals" "$path"
	rm -rf -- "$path"
done
