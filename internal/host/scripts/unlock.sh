#!/bin/bash
# Takes the lock from its holder, if it has one, and prints that holder. The file then tells the
# holder not to take it again.
# Argument: the file.
set -u
file=$1 holder='' process=''

if [[ ! -e $file ]] || flock -n "$file" true; then
	exit 0
fi
{
	IFS= read -r holder
	read -r process
} <"$file"
umask 077
printf 'broken %s\n' "$holder" >"$file.new" && mv -f -- "$file.new" "$file" || exit
kill "$process" 2>/dev/null
printf '%s\n' "$holder"
