# shellcheck shell=sh
# etcdctl2 and etcdctl3 run etcdctl, with that version of the API, against this
# host's member. The address and the peer certificate come from etcd.conf.

# _etcd_setting PATTERN: prints the value of the last key that matches.
_etcd_setting() {
  sed -n "s/^ETCD_$1=//p" /etc/etcd/etcd.conf | tail -n 1 | tr -d "\"'"
}

# _etcdctl API CERT_FLAG KEY_FLAG CA_FLAG ARGUMENT...
_etcdctl() (
  api=$1 cert_flag=$2 key_flag=$3 ca_flag=$4
  shift 4
  # shellcheck disable=SC2016 # for the inner shell
  set -- /bin/sh -c 'export ETCDCTL_API="$0"; exec etcdctl "$@"' "$api" \
    "$cert_flag" "$(_etcd_setting PEER_CERT_FILE)" \
    "$key_flag" "$(_etcd_setting PEER_KEY_FILE)" \
    "$ca_flag" "$(_etcd_setting 'PEER_[A-Z_]*CA_FILE')" \
    --endpoints "$(_etcd_setting ADVERTISE_CLIENT_URLS)" "$@"
  if [ -f /etc/origin/node/pods/etcd.yaml ]; then
    set -- /usr/local/bin/master-exec etcd etcd "$@"
  fi
  "$@"
)

etcdctl2() {
  _etcdctl 2 --cert-file --key-file --ca-file "$@"
}

etcdctl3() {
  _etcdctl 3 --cert --key --cacert "$@"
}
