#!/bin/bash
# Notes which packages are installed, and stores a copy of those that a repository still has.
# Arguments: folder, the list's text, the id of a repository to use even if it is disabled, the packages
# to store as NAME-VERSION-RELEASE.
set -euo pipefail
folder=$1 list=$2 retired=$3
shift 3

umask 077
mkdir -p -- "$folder"
if [[ ! -e $folder/list ]]; then
	printf '%s' "$list" | dd of="$folder/list.partial" conv=fsync status=none
	mv -T -- "$folder/list.partial" "$folder/list"
fi
[[ $# -gt 0 ]] || exit 0

rm -rf -- "$folder.partial"
mkdir -- "$folder.partial"
options=(-y -q --disableexcludes=main --downloadonly --downloaddir="$folder.partial")
# That repository may not exist, or may be disabled because it is dead.
yum "${options[@]}" --enablerepo="$retired" reinstall "$@" 2>/dev/null || yum "${options[@]}" reinstall "$@"
for package in "$@"; do
	files=("$folder.partial/$package".*.rpm)
	if ! rpm -qp --nosignature "${files[0]}" >/dev/null; then
		echo "yum did not download $package" >&2
		exit 1
	fi
	dd of="${files[0]}" conv=notrunc,fsync status=none </dev/null
	mv -f -- "${files[0]}" "$folder/"
done
rm -rf -- "$folder.partial"
