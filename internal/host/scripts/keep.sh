#!/bin/bash
# Goes before each script that replaces or removes files.

# copy FOLDER PATH copies PATH to its place under FOLDER, whole or not at all. What is there already
# is older, and stays; a folder that is there in part is completed.
copy() {
	local folder=$1 path=$2 child
	local kept=$folder$path partial=$folder.partial-$$
	if [[ ! -e $path && ! -L $path ]]; then
		return 0
	elif [[ ! -e $kept && ! -L $kept ]]; then
		mkdir -p -- "${kept%/*}"
		rm -rf -- "$partial"
		cp -a -- "$path" "$partial"
		flush "$partial"
		mv -T -- "$partial" "$kept"
	elif [[ -d $path && ! -L $path && -d $kept && ! -L $kept ]]; then
		for child in "$path"/* "$path"/.[!.]* "$path"/..?*; do
			copy "$folder" "$child"
		done
		chown --reference="$path" -- "$kept"
		chmod --reference="$path" -- "$kept"
	fi
}

# flush returns once a file, or each file in a folder, is on disk. EL7's sync takes no file name.
flush() {
	local child
	if [[ -L $1 ]]; then
		return 0
	elif [[ -f $1 ]]; then
		dd of="$1" conv=notrunc,fsync status=none </dev/null
	elif [[ -d $1 ]]; then
		for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
			flush "$child"
		done
	fi
}

# add_sums ORIGINALS PATH adds to the array sums the SHA-256 of each file that is kept for PATH.
add_sums() {
	local kept=$1$2 child sum
	if [[ -L $kept ]]; then
		return 0
	elif [[ -f $kept ]]; then
		sum=$(sha256sum <"$kept")
		sums+=("${sum%% *} $2")
	elif [[ -d $kept ]]; then
		for child in "$kept"/* "$kept"/.[!.]* "$kept"/..?*; do
			add_sums "$1" "$2/${child##*/}"
		done
	fi
}

# keep ORIGINALS PATH... records how each path is now, unless it or a folder above it is on record.
# ORIGINALS.list has, in order and each ended by NUL: +PATH for what is copied under ORIGINALS, -PATH
# for what is absent, and dPATH for an absent folder above one of those. ORIGINALS/.sums has "SHA-256 PATH"
# for each copied file, ended alike. It is in that folder so that it goes wherever the copies go.
keep() {
	local originals=$1 list=$1.list entry path folder absent entries=() sums=()
	local -A marks=()
	shift
	if [[ -e $list ]]; then
		while IFS= read -r -d '' entry; do
			entries+=("$entry")
			marks[${entry:1}]=${entry:0:1}
		done <"$list"
	fi
	local known=${#entries[@]}
	for path in "$@"; do
		folder=$path absent=()
		while [[ -n $folder && ${marks[$folder]:-d} == d ]]; do
			folder=${folder%/*}
			if [[ -n $folder && ! -e $folder && -z ${marks[$folder]:-} ]]; then
				absent=("d$folder" ${absent[@]+"${absent[@]}"})
			fi
		done
		if [[ -n $folder ]]; then
			continue
		elif [[ -e $path || -L $path ]]; then
			copy "$originals" "$path"
			add_sums "$originals" "$path"
			entries+=("+$path")
		else
			entries+=(${absent[@]+"${absent[@]}"} "-$path")
		fi
		marks[$path]=+
	done
	if [[ ${#sums[@]} -gt 0 ]]; then
		{
			[[ ! -e $originals/.sums ]] || cat -- "$originals/.sums"
			printf '%s\0' "${sums[@]}"
		} >"$originals.sums.partial"
		flush "$originals.sums.partial"
		mv -f -T -- "$originals.sums.partial" "$originals/.sums"
	fi
	if [[ ${#entries[@]} -gt $known ]]; then
		# Half an entry would name another path, so the list is replaced whole.
		printf '%s\0' "${entries[@]}" >"$list.partial"
		flush "$list.partial"
		mv -f -T -- "$list.partial" "$list"
	fi
}
