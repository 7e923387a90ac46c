#!/bin/bash
# Prints one tab-separated record for each path among the arguments that exists, and changes nothing.
# Names and content are in base64, since they may hold tabs and line ends.
# Standard input may have a line with a word for each argument: "-", or MODE:SHA-256 for a regular file with no
# link in its path. A file that is still so gets a short record.
set -uf -o pipefail

# The journal of 2,000 nodes is the largest file that has to fit.
largest=67108864
declare -A seen=()
known=() records=''
read -r -a known

# Three processes tell which files are unchanged, where reading them takes five for each.
compared=() index=0
for path in "$@"; do
	if [[ ${known[index]:--} != - && -f $path ]]; then
		compared+=("$path")
	fi
	index=$((index + 1))
done
if [[ ${#compared[@]} -gt 0 ]]; then
	IFS=$'\n'
	for line in $({ readlink -f -- "${compared[@]}"; stat -c '%a %n' -- "${compared[@]}"; sha256sum -- "${compared[@]}"; } 2>/dev/null); do
		seen[$line]=1
	done
fi

index=-1
for path in "$@"; do
	index=$((index + 1))
	was=${known[index]:--}
	if [[ $was != - ]]; then
		mode="${was%:*} $path" sum="${was#*:}  $path"
		if [[ ${seen[$path]:-}${seen[$mode]:-}${seen[$sum]:-} == 111 ]]; then
			records+=$'same\t'$index$'\n'
			continue
		fi
	fi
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
	printf -v record 'file\t%s\t%s\t%s\t%s\t%s\t%s\n' "$index" "$kind" "$mode" "$link" "$resolved" "$content"
	records+=$record
done
# One write makes one packet.
printf '%send\n' "$records"
