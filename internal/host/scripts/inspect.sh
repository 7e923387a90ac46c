#!/bin/bash
# Prints what takes too long to read before every step. Only okdup's yum cache may change.
# Arguments: the operation's folder, etcd's data folder or nothing, the id of a repository that counts
# even if it is disabled, a pattern for one to leave out or nothing, names to look for in the repositories.
set -uo pipefail
workspace=$1 data=$2 retired=$3 dead=$4
shift 4

free() {
	local folder=$2
	while [[ ! -d $folder/ ]]; do
		folder=${folder%/*}
	done
	df -P -k -- "$folder/" | tail -n 1 | while read -r _ _ _ available _; do
		printf '%s\t%s\n' "$1" "$available"
	done
}

free free "$workspace"
if [[ -n $data ]]; then
	free data-free "$data"
	printf 'data-size\t%s\n' "$(stat -c %s -- "$data/member/snap/db" 2>/dev/null)"
fi
for file in originals.list packages/list; do
	if [[ -e $workspace/$file ]]; then
		content=$(base64 -w0 -- "$workspace/$file") || exit
		printf '%s\t%s\n' "$file" "$content"
	fi
done
if [[ -e $workspace/originals.list ]]; then
	while IFS= read -r -d '' entry; do
		kept=$workspace/originals${entry:1}
		if [[ ${entry:0:1} == + && ! -e $kept && ! -L $kept ]]; then
			printf 'lost\t%s\n' "$(printf '%s' "${entry:1}" | base64 -w0)"
		fi
	done <"$workspace/originals.list"
fi
if [[ -e $workspace/originals.list && -e $workspace/originals/.sums ]]; then
	while IFS= read -r -d '' entry; do
		kept=$workspace/originals${entry#* }
		if [[ ! -f $kept || $(sha256sum <"$kept") != "${entry%% *} "* ]]; then
			printf 'altered\t%s\n' "$(printf '%s' "${entry#* }" | base64 -w0)"
		fi
	done <"$workspace/originals/.sums"
fi
for file in "$workspace"/packages/*.rpm; do
	if [[ -s $file ]]; then
		printf 'stored\t%s\n' "$(build_in "$file")"
	elif [[ -e $file ]]; then
		printf 'empty\t%s\n' "${file##*/}"
	fi
done

if [[ $# -gt 0 ]]; then
	forget_indexes
	options=(-q)
	if [[ -n $dead ]]; then
		options+=(--disablerepo="$dead")
	fi
	# yum fails alike for a dead repository and for a list without rows.
	if listed=$(pinned yum "${options[@]}" --showduplicates list available "$@" 2>&1) || pinned yum "${options[@]}" list >/dev/null 2>&1; then
		listed+=$'\n'$(pinned yum -q --disablerepo='*' --enablerepo="$retired" --showduplicates list available "$@" 2>/dev/null)
		printf 'offered\t%s\n' "$(printf '%s' "$listed" | base64 -w0)"
	else
		printf 'yum-failed\t%s\n' "$(printf '%s' "$listed" | base64 -w0)"
	fi
fi
printf 'end\n'
