#!/bin/bash
# Run by NetworkManager. Makes dnsmasq the host's resolver, at the address of the
# default route's interface: pods inherit that address and cannot use loopback.

resolv_conf=/etc/resolv.conf
dnsmasq_servers=/etc/dnsmasq.d/origin-upstream-dns.conf
node_resolv_conf=/etc/origin/node/resolv.conf
mark=99-origin-dns.sh

# word_after KEY: prints the word that follows the first KEY on standard input.
word_after() {
  awk -v key="$1" '{ for (i = 1; i < NF; i++) if ($i == key) { print $(i + 1); exit } }'
}

# write_file PATH TEXT: -Z gives a new file the SELinux label of its place.
write_file() {
  local draft
  draft=$(mktemp) || return 1
  printf '%s\n' "$2" >"$draft" && cp -Z "$draft" "$1"
  rm -f "$draft"
}

# Prints the site's name servers. This host is never one: dnsmasq would ask itself.
site_servers() {
  local servers=${IP4_NAMESERVERS:-} server
  if [[ -z $servers || $servers == "$address" ]]; then
    servers=$(awk '$1 == "nameserver" { print $2 }' "$resolv_conf")
  fi
  for server in $servers; do
    [[ $server == "$address" ]] || echo "$server"
  done
}

# Succeeds if dnsmasq's servers changed. With none known, the old ones stay.
save_site_servers() {
  local servers lines
  servers=$(site_servers)
  [[ -n $servers ]] || return 1
  write_file "$node_resolv_conf" "$(awk '{ print "nameserver " $1 }' <<<"$servers")"
  lines=$(awk '{ print "server=" $1 }' <<<"$servers")
  [[ $(sort <<<"$lines") != "$(sort "$dnsmasq_servers" 2>/dev/null)" ]] || return 1
  write_file "$dnsmasq_servers" "$lines"
}

# cluster.local leads the search list because resolvers read only its start.
print_resolv_conf() {
  grep -q "$mark" "$resolv_conf" || echo "# Pointed at dnsmasq by /etc/NetworkManager/dispatcher.d/$mark"
  awk -v address="$address" '
    $1 == "nameserver" { next }
    $1 == "search" {
      domains = ""
      for (i = 2; i <= NF; i++) if ($i != "cluster.local") domains = domains " " $i
      next
    }
    { print }
    END { print "search cluster.local" domains; print "nameserver " address }
  ' "$resolv_conf"
}

case ${2:-} in
  up | dhcp4-change | dhcp6-change) ;;
  *) exit 0 ;;
esac

gateway=$(/sbin/ip route list match 0.0.0.0/0 | word_after via)
[[ -n $gateway ]] || exit 0
route=$(/sbin/ip route get to "$gateway")
address=$(word_after src <<<"$route")
[[ -n $address && $(word_after dev <<<"$route") == "${DEVICE_IFACE:-}" ]] || exit 0

# A marked resolv.conf no longer names the site's servers.
if ! grep -q "$mark" "$resolv_conf" && save_site_servers; then
  systemctl restart dnsmasq
elif ! systemctl -q is-active dnsmasq.service; then
  systemctl restart dnsmasq
fi

if systemctl -q is-active dnsmasq.service; then
  text=$(print_resolv_conf) && write_file "$resolv_conf" "$text"
fi
