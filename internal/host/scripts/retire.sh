#!/bin/bash
# Removes files or folders, after they are kept under the originals folder.
# Arguments: originals folder, paths.
set -euo pipefail
originals=$1
shift

umask 077
keep "$originals" "$@"
rm -rf -- "$@"
