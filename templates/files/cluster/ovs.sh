#!/bin/bash
set -euo pipefail

#include daemon.sh

#include wait.sh

ovs_ctl=/usr/share/openvswitch/scripts/ovs-ctl

switch_is_free() {
  ! "$ovs_ctl" status >/dev/null 2>&1
}

stop_switch() {
  "$ovs_ctl" stop || true
  leave
}

wait_until "no other Open vSwitch runs on this host" switch_is_free
trap stop_switch TERM

# The database starts first, to hold the thread limits when the switch reads it.
"$ovs_ctl" start --system-id=random --no-ovs-vswitchd
if [[ $(nproc) -gt 12 ]]; then
  # By default there is a thread for each CPU, and each one costs memory.
  for limit in n-handler-threads=10 n-revalidator-threads=4; do
    ovs-vsctl --no-wait set Open_vSwitch . "other_config:$limit"
  done
fi
"$ovs_ctl" start --system-id=random --no-ovsdb-server

# Both run as daemons, watched by the liveness probe.
while true; do
  pause 3600
done
