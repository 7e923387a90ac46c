#!/bin/bash
# usage: drop-cpu-state FILE POLICY
# Removes the CPU manager's state if it is that of another policy, since the kubelet would panic on it.
set -euo pipefail

if [[ -f $1 ]] && ! grep -qF "\"policyName\":\"$2\"" "$1"; then
	rm -f -- "$1"
fi
