#!/bin/bash
# Puts standard input in place of a file, in one rename. A file that it replaces lends it its owner, mode, ACL
# and SELinux label, and is kept under the originals folder.
# Arguments: path, size of the input, mode for a new file, SHA-256 that path must still have or "absent" or "any", originals folder.
set -euo pipefail
path=$1 size=$2 mode=$3 expected=$4 originals=$5

# The kubelet, dnsmasq and NetworkManager all pass over dot-files in the folders that they watch.
staged=${path%/*}/.${path##*/}.okdup
trap '[[ ! -e $staged ]] || rm -f -- "$staged"' EXIT

# stage fails if the input ends early, as it does when the connection drops.
stage() {
	dd of="$staged" conv=fsync status=none
	if [[ $(stat -c %s -- "$staged") != "$size" ]]; then
		echo "only part of the new $path arrived, so it was left alone" >&2
		exit 1
	fi
}

found=absent
if [[ -f $path && ! -L $path ]]; then
	found=$(sha256sum <"$path")
	found=${found%% *}
elif [[ -e $path ]]; then
	echo "$path is not the regular file that okdup expected, so it was left alone" >&2
	exit 1
fi
if [[ $expected != any && $found != "$expected" ]]; then
	echo "$path changed after okdup read it, so it was left alone" >&2
	exit 1
fi

umask 077
keep "$originals" "$path"
[[ -d ${path%/*}/ ]] || (umask 022 && mkdir -p -- "${path%/*}/")
[[ ! -e $staged && ! -L $staged ]] || rm -f -- "$staged"
if [[ $found == absent ]]; then
	stage
	chmod "$mode" -- "$staged"
	mv -f -T -- "$staged" "$path"
	if selinuxenabled 2>/dev/null; then
		restorecon -- "$path"
	fi
else
	cp -a -- "$path" "$staged"
	stage
	# cp does not say when it fails to keep a label.
	if selinuxenabled 2>/dev/null; then
		chcon --reference="$path" -- "$staged"
	fi
	mv -f -T -- "$staged" "$path"
fi
