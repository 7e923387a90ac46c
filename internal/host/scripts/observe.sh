#!/bin/bash
# Prints a host's state as tab-separated records, and changes nothing.
# Arguments: the units to ask about.
set -u

# The kubelet also puts link-local addresses into its certificate, which "hostname -I" leaves out.
addresses=$(ip -o addr 2>/dev/null | while read -r _ _ _ address _; do
	printf 'address\t%s\n' "${address%/*}"
done)
packages=$(rpm -qa --qf 'package\t%{NAME}\t%{VERSION}\t%{RELEASE}\n' 'origin*' 'atomic-openshift*' \
	etcd 'docker*' cri-o cri-tools podman buildah openvswitch dnsmasq NetworkManager tuned) || exit

# One block of properties for each unit, in the order asked, with an empty line between blocks. Each becomes a record.
units=$(systemctl show -p LoadState -p ActiveState -p UnitFileState -- "$@") || exit
units=${units//$'\n'/$'\t'}
units=${units//$'\t\t'/$'\nunit\t'}
main=$(systemctl show -p MainPID -- "$1")

# One write makes one packet.
printf 'hostname\t%s\nfqdn\t%s\n%s\nselinux\t%s\n%s\nunit\t%s\nprogram\t%s\nend\n' "$(hostname)" "$(hostname -f 2>/dev/null)" "$addresses" \
	"$(getenforce 2>/dev/null)" "$packages" "$units" "$(readlink "/proc/${main#*=}/exe" 2>/dev/null)"
