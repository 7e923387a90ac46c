#!/bin/bash
# Runs batches of commands until an empty line or the end of its input. A batch stops at the first command that fails.
# Standard input has a line for each batch: the quoted arguments of run, and a tab. The next comes only after the answer.
set -uf -o pipefail

# feed writes a command's input, which the command need not read.
feed() {
	trap '' PIPE
	printf %b "$1" || :
}

# run takes a mark; then for each command its input as printf's %b reads it, the number of its words, and the words.
# After a command's output it prints the mark and a line end, the status and the errors, and those two again.
run() {
	local mark=$1 input count said status
	shift
	while [[ $# -gt 0 ]]; do
		input=$1 count=$2
		shift 2
		if [[ -z $input ]]; then
			said=$(exec "${@:1:count}" </dev/null 2>&1 >&3 3>&-)
		else
			said=$(feed "$input" | exec "${@:1:count}" 2>&1 >&3 3>&-)
		fi
		status=$?
		printf '%s\n%s %s%s\n' "$mark" "$status" "$said" "$mark"
		[[ $status == 0 ]] || return
		shift "$count"
	done
}

# Nobody may be there to read the shell's own warnings, and that must not end a change.
exec 3>&1 2>/dev/null
# "read" would take one byte at a time. If the connection drops before all has arrived, nothing is begun.
while batch=$(head -n 1) && [[ ${batch: -1} == $'\t' ]]; do
	eval "run $batch"
done
