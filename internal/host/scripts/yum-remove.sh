#!/bin/bash
# Removes packages and those that depend on them. It needs no repository.
# Arguments: "remove", or "try" to test the transaction only; packages.
set -euo pipefail
options=(--disablerepo='*')
if [[ $1 == try ]]; then
	options+=(--setopt=tsflags=test)
fi
shift

approved yum "${options[@]}" remove "$@"
