#!/bin/bash
# Puts parts of standard input in place of files, each in one rename, and none before all are checked and on disk.
# A file that is replaced lends its successor its owner, mode, ACL and SELinux label, and is kept under the originals folder.
# Arguments: originals folder; then for each file its path, the size of its part, the mode for a new file, and the
# SHA-256 that the path must still have, or "absent", or "any".
set -euo pipefail
originals=$1 paths=() sizes=() modes=() staged=()
shift

while [[ $# -gt 0 ]]; do
	path=$1 size=$2 mode=$3 expected=$4 found=absent
	shift 4
	if [[ -f $path && ! -L $path ]]; then
		found=$(sha256sum <"$path")
		found=${found%% *} mode=kept
	elif [[ -e $path ]]; then
		echo "$path is not the regular file that okdup expected, so it was left alone" >&2
		exit 1
	fi
	if [[ $expected != any && $found != "$expected" ]]; then
		echo "$path changed after okdup read it, so it was left alone" >&2
		exit 1
	fi
	paths+=("$path") sizes+=("$size") modes+=("$mode")
	# The kubelet, dnsmasq and NetworkManager all pass over dot-files in the folders that they watch.
	staged+=("${path%/*}/.${path##*/}.okdup")
done

trap 'rm -f -- "${staged[@]}"' EXIT
umask 077
keep "$originals" "${paths[@]}"
labels=false
if selinuxenabled 2>/dev/null; then
	labels=true
fi

for ((i = 0; i < ${#paths[@]}; i++)); do
	path=${paths[i]} new=${staged[i]}
	[[ -d ${path%/*}/ ]] || (umask 022 && mkdir -p -- "${path%/*}/")
	[[ ! -e $new && ! -L $new ]] || rm -f -- "$new"
	if [[ ${modes[i]} == kept ]]; then
		cp -a -- "$path" "$new"
	fi
	if [[ ${sizes[i]} == 0 ]]; then
		dd of="$new" conv=fsync status=none </dev/null
	else
		dd of="$new" bs="${sizes[i]}" count=1 iflag=fullblock conv=fsync status=none
	fi
	if [[ ${modes[i]} != kept ]]; then
		chmod "${modes[i]}" -- "$new"
	elif $labels; then
		# cp does not say when it fails to keep a label.
		chcon --reference="$path" -- "$new"
	fi
done

# dd does not fail if its input ends early.
written=$(stat -c %s -- "${staged[@]}")
if [[ ${written//$'\n'/ } != "${sizes[*]}" ]]; then
	echo "only part of the new ${paths[*]} arrived, so it was left alone" >&2
	exit 1
fi

for ((i = 0; i < ${#paths[@]}; i++)); do
	mv -f -T -- "${staged[i]}" "${paths[i]}"
	if [[ ${modes[i]} != kept ]] && $labels; then
		restorecon -- "${paths[i]}"
	fi
done
trap - EXIT
