#!/bin/bash
# Installs stored packages over whatever version is there. It needs no repository.
# Arguments: folder, packages as NAME-VERSION-RELEASE.
set -euo pipefail
folder=$1 files=()
shift

for package in "$@"; do
	files+=("$folder/$package".*.rpm)
done
# --replacepkgs also mends what a transaction that was cut short left half installed.
rpm -U --oldpackage --replacepkgs "${files[@]}"
# The journal is about to say that this is done, and rpm leaves its files in the cache.
sync
