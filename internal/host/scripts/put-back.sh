#!/bin/bash
# Makes every path on record as it first was, the latest first, and then closes the record. What the
# paths hold now is copied aside.
# Arguments: originals folder, folder to put things aside in.
set -euo pipefail
originals=$1 aside=$2 entries=()

[[ -e $originals.list ]] || exit 0
while IFS= read -r -d '' entry; do
	entries=("$entry" ${entries[@]+"${entries[@]}"})
done <"$originals.list"

umask 077
mkdir -p -- "$aside"
for entry in "${entries[@]}"; do
	path=${entry:1}
	staged=${path%/*}/.${path##*/}.okdup
	case ${entry:0:1} in
	d) rmdir -- "$path" 2>/dev/null || true ;;
	-)
		copy "$aside/replaced" "$path"
		rm -rf -- "$path"
		;;
	+)
		copy "$aside/replaced" "$path"
		(umask 022 && mkdir -p -- "${path%/*}/")
		rm -rf -- "$staged"
		cp -a -- "$originals$path" "$staged"
		flush "$staged"
		# A rename replaces neither a full folder, nor a file by a folder.
		if [[ -d $path && ! -L $path || -d $staged && ! -L $staged ]]; then
			rm -rf -- "$path"
		fi
		mv -f -T -- "$staged" "$path"
		;;
	esac
done

sync
mv -f -T -- "$originals.list" "$aside/originals.list"
if [[ -e $originals ]]; then
	mv -T -- "$originals" "$aside/originals"
fi
