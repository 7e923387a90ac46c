#!/bin/bash
# Stops a member, and replaces its data by a snapshot's. The old data stays, under another name.
# The data folder itself may be a mount point, so only what is in it moves.
# Arguments: unit, its image if it runs a container, snapshot, data folder, folder for the log if it has
# its own, suffix for the old data, flags for etcdctl.
set -euo pipefail
unit=$1 image=$2 snapshot=$3 data=${4%/} wal=${5%/} suffix=$6
shift 6

etcdctl=(env ETCDCTL_API=3 etcdctl)
if [[ -n $image ]]; then
	etcdctl=(docker run --rm --security-opt label=disable -v "$data:$data" -v "$snapshot:$snapshot:ro"
		-e ETCDCTL_API=3 --entrypoint=/usr/bin/etcdctl "$image")
fi

# A reboot may have started the member again.
systemctl stop "$unit"

umask 077
mkdir -p -- "$data"
rm -rf -- "$data/okdup-restoring"
"${etcdctl[@]}" snapshot restore "$snapshot" --data-dir="$data/okdup-restoring" "$@" >/dev/null

if [[ -e $data/member ]]; then
	mv -T -- "$data/member" "$data/member.$suffix"
fi
if [[ -n $wal ]]; then
	mkdir -p -- "$wal" "$data/wal.$suffix"
	for file in "$wal"/*.wal "$wal"/*.tmp; do
		if [[ -e $file ]]; then
			mv -- "$file" "$data/wal.$suffix/"
		fi
	done
	mv -- "$data"/okdup-restoring/member/wal/* "$wal/"
fi
mv -T -- "$data/okdup-restoring/member" "$data/member"
rm -rf -- "$data/okdup-restoring"

# The service runs as etcd, where the pod and this script ran as root. A container runs as root, and
# Docker labels its data as it starts.
if [[ -z $image ]]; then
	chown etcd:etcd -- "$data"
	chown -R etcd:etcd -- "$data/member" ${wal:+"$wal"}
	if selinuxenabled 2>/dev/null; then
		restorecon -R -- "$data" ${wal:+"$wal"}
	fi
fi
sync
