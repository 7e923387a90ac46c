#!/bin/bash
# Runs an uploaded hook and removes it. All its output goes to standard error, whose end a failure shows.
# Arguments: the file, the hook's variable, the host's and the node's name, the interpreter and its argument.
set -euo pipefail
file=$1
export OKDUP_HOOK=$2 OKDUP_HOST=$3 OKDUP_NODE=$4
shift 4
trap 'rm -f -- "$file"' EXIT
"$@" "$file" >&2
