#!/bin/bash
# Stops a member, and replaces its data by a snapshot's. The old data stays, under another name.
# The data folder itself may be a mount point, so only what is in it moves.
# Arguments: snapshot, data folder, folder for the log if it has its own, suffix for the old data, flags for etcdctl.
set -euo pipefail
snapshot=$1 data=${2%/} wal=${3%/} suffix=$4
shift 4

# A reboot may have started the member again.
systemctl stop etcd

umask 077
mkdir -p -- "$data"
rm -rf -- "$data/okdup-restoring"
ETCDCTL_API=3 etcdctl snapshot restore "$snapshot" --data-dir="$data/okdup-restoring" "$@" >/dev/null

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

# The service runs as etcd, where the pod and this script ran as root.
chown etcd:etcd -- "$data"
chown -R etcd:etcd -- "$data/member" ${wal:+"$wal"}
if selinuxenabled 2>/dev/null; then
	restorecon -R -- "$data" ${wal:+"$wal"}
fi
sync
