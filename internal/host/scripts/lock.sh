#!/bin/bash
# Holds the cluster's lock on this master for as long as lines keep coming, and echoes each one.
# The first answer is "held" or "busy", with what the file said.
# Arguments: the file, the holder in one line, the seconds of silence after which the lock is freed.
set -u
file=$1 holder=$2 silence=$3 before=''

umask 077
exec 9>>"$file" || exit
# A holder whose connection has just closed needs a moment to end.
if flock -w 2 9; then
	IFS= read -r before <"$file"
	printf '%s\n%s\n' "$holder" "$$" >"$file" || exit
	printf 'held %s\n' "$before"
else
	IFS= read -r before <"$file"
	printf 'busy %s\n' "$before"
	exit
fi

while read -r -t "$silence" beat && IFS= read -r now <"$file" && [[ $now == "$holder" ]]; do
	printf '%s\n' "$beat"
done
