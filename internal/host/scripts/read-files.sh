#!/bin/bash
# Prints one tab-separated record for each path among the arguments that exists, and changes nothing.
# Names and content are in base64, since they may hold tabs and line ends.
set -uo pipefail

# The journal of 2,000 nodes is the largest file that has to fit.
largest=67108864
index=-1
for path in "$@"; do
	index=$((index + 1))
	link='' resolved='' mode='' content='' kind=other
	if [[ -L $path ]]; then
		link=$(readlink -- "$path" | base64 -w0) || exit
	elif [[ ! -e $path ]]; then
		continue
	fi
	if [[ -e $path ]]; then
		resolved=$(readlink -f -- "$path" | base64 -w0) || exit
		status=$(stat -L -c '%a %s' -- "$path") || exit
		mode=${status% *}
		if [[ -d $path ]]; then
			kind=directory
		elif [[ -f $path && ${status#* } -le $largest ]]; then
			kind=regular
			content=$(base64 -w0 -- "$path") || exit
		fi
	fi
	printf 'file\t%s\t%s\t%s\t%s\t%s\t%s\n' "$index" "$kind" "$mode" "$link" "$resolved" "$content"
done
printf 'end\n'
