#!/bin/bash
# Stops a member, and replaces its data by a snapshot's. The old data stays, under another name.
# Arguments: unit, an image with etcdctl or nothing, the data's owner, snapshot, data folder, folder for
# the log if it has its own, suffix for the old data, flags for etcdctl.
set -euo pipefail
unit=$1 image=$2 owner=$3 snapshot=$4 data=${5%/} wal=${6%/} suffix=$7
shift 7

etcdctl=(env ETCDCTL_API=3 etcdctl)
if [[ -n $image ]]; then
	etcdctl=(docker run --rm --security-opt label=disable -v "$data:$data" -v "$snapshot:$snapshot:ro"
		-e ETCDCTL_API=3 --entrypoint=etcdctl "$image")
fi

# A reboot may have started the member again.
systemctl stop "$unit"

umask 077
mkdir -p -- "$data"
rm -rf -- "$data/okdup-restoring"
"${etcdctl[@]}" snapshot restore "$snapshot" --data-dir="$data/okdup-restoring" "$@" >/dev/null

set_aside "$data" "$wal" "$suffix"
if [[ -n $wal ]]; then
	mv -- "$data"/okdup-restoring/member/wal/* "$wal/"
fi
mv -T -- "$data/okdup-restoring/member" "$data/member"
rm -rf -- "$data/okdup-restoring"

# The service runs as etcd, where the pod and this script ran as root. A container runs as root, and
# Docker labels its data as it starts.
if [[ -z $image ]]; then
	chown "$owner" -- "$data"
	chown -R "$owner" -- "$data/member" ${wal:+"$wal"}
	if selinuxenabled 2>/dev/null; then
		restorecon -R -- "$data" ${wal:+"$wal"}
	fi
fi
sync
