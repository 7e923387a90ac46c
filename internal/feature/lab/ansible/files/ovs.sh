#!/bin/bash
# Behaves as openshift-ansible's ovs pod: it takes over as soon as no other Open vSwitch runs.
set -euo pipefail
control=/usr/share/openvswitch/scripts/ovs-ctl
trap 'exit 0' TERM
rounds=0
while $control status >/dev/null; do
	((++rounds <= 41)) || { echo "another Open vSwitch still runs" >&2; exit 1; }
	sleep 15 & wait
done
trap '$control stop; exit 0' TERM
$control start --system-id=random
while :; do
	sleep 1d & wait
done
