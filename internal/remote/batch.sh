#!/bin/bash
# Runs commands until one fails. After the output of each come the mark, its status, its errors and the mark.
# Arguments: the mark; then for each command the number of its words, and the words.
# Standard input: a line for each command, with a colon and its input in base64; then "end".
set -uf -o pipefail
mark=$1
shift

# If the connection drops before all has arrived, nothing is begun.
inputs=$(cat)
[[ $inputs == *$'\n'end ]] || exit 1

for input in ${inputs%end}; do
	count=$1
	shift
	if [[ $input == : ]]; then
		{ said=$("${@:1:count}" </dev/null 2>&1 >&3 3>&-); } 3>&1
	else
		# A decoder that dies must fail the command, so input that is left unread must not kill it.
		{ said=$({ printf %s "${input#:}" | base64 -d | { "${@:1:count}" && while read -r _; do :; done; }; } 2>&1 >&3 3>&-); } 3>&1
	fi
	status=$?
	printf '%s%s %s%s' "$mark" "$status" "$said" "$mark"
	[[ $status == 0 ]] || exit 0
	shift "$count"
done
