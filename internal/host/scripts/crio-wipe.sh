#!/bin/bash
# Ends the containers of a stopped CRI-O, and empties its storage. Docker's containers and mounts stay,
# and so does a disk that is mounted on the storage folder itself.
set -euo pipefail
stores=(/var/lib/containers/storage /run/containers/storage)

for kind in container sandbox; do
	known=$(runc list -q)
	for id in $known; do
		# One that has just ended has no state.
		if [[ $(runc state "$id" 2>/dev/null) == *"\"io.kubernetes.cri-o.ContainerType\": \"$kind\""* ]]; then
			runc delete -f "$id"
		fi
	done
done

for store in "${stores[@]}"; do
	mounted=()
	while read -r _ point _; do
		if [[ $point == "$store"/* ]]; then
			mounted=("$point" ${mounted[@]+"${mounted[@]}"})
		fi
	done </proc/mounts
	for point in ${mounted[@]+"${mounted[@]}"}; do
		umount "$point"
	done
	rm -rf -- "${store:?}"/*
done
