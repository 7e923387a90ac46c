#!/bin/bash
# Prints what Ansible's facts are made of, as lines of KEY: VALUE, and changes nothing.
set -euo pipefail

printf 'uname -n: %s\n' "$(uname -n)"
printf 'uname -m: %s\n' "$(uname -m)"
if [[ -e /proc/xen || $(cat /sys/hypervisor/type 2>/dev/null) == xen ]]; then
	printf 'hypervisor: xen\n'
fi
cat /proc/meminfo /proc/cpuinfo
