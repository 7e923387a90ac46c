#!/bin/bash
# Goes before each script that replaces or removes files.

# keep ORIGINALS PATH copies PATH to its place under ORIGINALS, whole or not at all. What is there
# already is older, and stays; a folder that is there in part is completed.
keep() {
	local originals=$1 path=$2 child
	local kept=$originals$path partial=$originals.partial-$$
	if [[ ! -e $path && ! -L $path ]]; then
		return 0
	elif [[ ! -e $kept && ! -L $kept ]]; then
		mkdir -p -- "${kept%/*}"
		rm -rf -- "$partial"
		cp -a -- "$path" "$partial"
		mv -T -- "$partial" "$kept"
	elif [[ -d $path && ! -L $path && -d $kept && ! -L $kept ]]; then
		for child in "$path"/* "$path"/.[!.]* "$path"/..?*; do
			keep "$originals" "$child"
		done
		chown --reference="$path" -- "$kept"
		chmod --reference="$path" -- "$kept"
	fi
}
