#!/bin/bash
# Appends standard input to a private file, and returns once it is on disk.
set -euo pipefail
umask 077
[[ -d ${1%/*} ]] || mkdir -p -- "${1%/*}"
dd of="$1" oflag=append conv=notrunc,fsync status=none
