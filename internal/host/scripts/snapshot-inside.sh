#!/bin/bash
# Takes a snapshot with an etcdctl that runs in etcd's container, and so sees only its data folder.
# Arguments: the file that the command writes, where it belongs, the command.
set -euo pipefail
written=$1 target=$2
shift 2

trap 'rm -f -- "$written" "$written.part"' EXIT
"$@"
mv -f -T -- "$written" "$target"
