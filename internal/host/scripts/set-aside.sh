#!/bin/bash
# set_aside DATA WAL SUFFIX gives a stopped member's data another name. WAL is empty unless the log has a folder of its own.
# The data folder itself may be a mount point, so only what is in it moves.
set_aside() {
	local data=${1%/} wal=${2%/} suffix=$3 file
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
	fi
}
