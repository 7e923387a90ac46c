#!/bin/bash
# Ends CRI-O's containers that have this name in their pod, or without a name all. A 3.9 host may have no crictl.
set -euo pipefail
known=$(runc list -q)
for id in $known; do
	state=$(runc state "$id" 2>/dev/null) || continue
	if [[ $state == *'"status": "running"'* && $state == *"\"io.kubernetes.cri-o.Name\": \"k8s_${1:+$1_}"* ]]; then
		runc kill "$id" TERM
	fi
done
