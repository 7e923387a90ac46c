#!/bin/bash
# Installs stored packages over whatever version is there. It needs no repository.
# Arguments: "install", or "try" to print what rpm would object to; folder; packages as NAME-VERSION-RELEASE.
set -euo pipefail
mode=$1 folder=$2 files=()
shift 2

for package in "$@"; do
	if ! file=$(file_of "$folder" "$package"); then
		echo "no file in $folder holds $package" >&2
		exit 1
	fi
	files+=("$file")
done
# --replacepkgs also mends what a transaction that was cut short left half installed.
install=(rpm -U --oldpackage --replacepkgs)

if [[ $mode == install ]]; then
	"${install[@]}" "${files[@]}"
	# The journal is about to say that this is done, and rpm leaves its files in the cache.
	sync
	exit
fi

# rpm looks at files only if the dependencies hold, so each gets a test of its own.
for overlook in --replacefiles --nodeps; do
	if ! said=$("${install[@]}" --test "$overlook" "${files[@]}" 2>&1); then
		printf 'failed\t%s\n' "$(printf '%s' "$said" | base64 -w0)"
	fi
done
printf 'end\n'
