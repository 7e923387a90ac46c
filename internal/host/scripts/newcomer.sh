#!/bin/bash
# Prints what decides whether a bare host can become a node, and changes nothing.
# Arguments: the API's URL, the API's name, the node's name, the storage devices that Docker is to take.
set -uo pipefail
url=$1 api=$2 name=$3
shift 3

# word_after KEY WORDS... prints the word that follows KEY.
word_after() {
	local key=$1
	shift
	while [[ $# -gt 1 && $1 != "$key" ]]; do
		shift
	done
	if [[ $# -gt 1 ]]; then
		printf '%s' "$2"
	fi
}

address_of() {
	timeout 60 getent ahosts -- "$1" 2>/dev/null | head -n 1 | while read -r address _; do
		printf '%s' "$address"
	done
}

api_address=$(address_of "$api")
printf 'api\t%s\n' "$api_address"
printf 'self\t%s\n' "$(address_of "$name")"
# Any answer shows the way. The kubelet checks the certificate.
curl -s -k -m 15 -o /dev/null --noproxy '*' "$url/healthz"
printf 'curl\t%s\n' "$?"

# shellcheck disable=SC2046 # the words of a route
gateway=$(word_after via $(ip route list match 0.0.0.0/0))
route=$(ip route get to "${gateway:-$api_address}" 2>/dev/null)
# shellcheck disable=SC2086 # the same
interface=$(word_after dev $route) address=$(word_after src $route)
printf 'route\t%s\t%s\t%s\n' "$interface" "$address" "$(cat "/sys/class/net/$interface/mtu" 2>/dev/null)"
LC_ALL=C nmcli -t -f DEVICE,STATE device 2>/dev/null | while IFS=: read -r device state; do
	if [[ $device == "$interface" ]]; then
		printf 'interface\t%s\n' "$state"
	fi
done
if systemctl -q is-active firewalld; then
	printf 'firewalld\tactive\n'
fi
if systemctl -q is-active chronyd || systemctl -q is-active ntpd; then
	printf 'clock\tactive\n'
fi

for device in "$@"; do
	if [[ ! -b $device ]]; then
		printf 'device\t%s\tis not a block device\n' "$device"
	# Without -a, wipefs only lists the signatures of file systems, volumes and partition tables.
	elif ! signatures=$(wipefs -p -- "$device" 2>/dev/null); then
		printf 'device\t%s\tcannot be read\n' "$device"
	elif [[ -n $signatures ]]; then
		printf 'device\t%s\tholds data (%s)\n' "$device" "${signatures##*,}"
	fi
done
printf 'end\n'
