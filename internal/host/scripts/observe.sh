#!/bin/bash
# Prints a host's state as tab-separated records, and changes nothing.
# Arguments: the units to ask about.
set -u

printf 'hostname\t%s\n' "$(hostname)"
printf 'fqdn\t%s\n' "$(hostname -f 2>/dev/null)"
# The kubelet also puts link-local addresses into its certificate, which "hostname -I" leaves out.
ip -o addr 2>/dev/null | while read -r _ _ _ address _; do
	printf 'address\t%s\n' "${address%/*}"
done
printf 'selinux\t%s\n' "$(getenforce 2>/dev/null)"

packages=$(rpm -qa --qf 'package\t%{NAME}\t%{VERSION}\t%{RELEASE}\n' 'origin*' 'atomic-openshift*' \
	etcd 'docker*' cri-o cri-tools podman buildah openvswitch dnsmasq NetworkManager tuned) || exit
printf '%s\n' "$packages"

# One block of properties for each unit, in the order asked, with an empty line between blocks.
units=$(systemctl show -p LoadState -p ActiveState -p UnitFileState -- "$@") || exit
# A here-string would need room in /tmp.
printf '%s\n' "$units" | while IFS= read -r property; do
	printf 'unit\t%s\n' "$property"
done

main=$(systemctl show -p MainPID -- "$1")
printf 'program\t%s\n' "$(readlink "/proc/${main#*=}/exe" 2>/dev/null)"

printf 'end\n'
