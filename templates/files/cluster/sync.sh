#!/bin/bash
# Keeps this node on the ConfigMap that BOOTSTRAP_CONFIG_NAME names.
# There is no set -e: a step that fails says why, and the pass is tried again.
set -uo pipefail

#include daemon.sh

# The image's own value would get in the way of --config.
unset KUBECONFIG

node_dir=/etc/origin/node
as_node=--config=$node_dir/node.kubeconfig
account_dir=/var/run/secrets/kubernetes.io/serviceaccount
download_dir=$node_dir/tmp
# Beside the live file, because relative paths in it start at its directory.
candidate=$node_dir/node-config.yaml.new
# On the host, so that the restart survives the end of this container.
restart_owed=$download_dir/.restart-owed

settled=''    # checksums of the download that the last whole pass dealt with
trust_stale=no

fail() {
  log "error: $*"
  return 1
}

group_name() {
  sed -nE 's|^BOOTSTRAP_CONFIG_NAME=([^#].*)|\1|p' "$NODE_SYSCONFIG" 2>/dev/null | head -1 | tr -d "\"' "
}

checksum() {
  if [[ -f $1 ]]; then
    md5sum "$1" | cut -d' ' -f1
  fi
}

download() {
  local file=$download_dir/node-config.yaml override
  mkdir -p "$download_dir" && rm -f "$file" "$download_dir/volume-config.yaml" || return 1
  oc extract "configmaps/$1" -n openshift-node "--to=$download_dir" --confirm --request-timeout=10s \
    "$as_node" "--token=$(cat "$account_dir/token")" >/dev/null || return 1
  [[ -s $file ]] || fail "ConfigMap $1 has no node-config.yaml" || return 1

  override=$(cat /etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE 2>/dev/null)
  if [[ -n $override ]]; then
    [[ $(cat "$file" && echo .) == *$'\n.' ]] || echo >>"$file"
    echo "nodeName: $override" >>"$file"
  fi
}

trust_cluster_ca() {
  local anchor=/etc/pki/ca-trust/source/anchors/openshift-ca.crt
  if ! cmp -s "$account_dir/ca.crt" "$anchor"; then
    cp "$account_dir/ca.crt" "$anchor" || return 1
    trust_stale=yes
  fi
  if [[ $trust_stale == yes ]]; then
    update-ca-trust extract && trust_stale=no
  fi
}

# apply_labels FLAGS: a kubelet sets its labels only when it first registers.
apply_labels() {
  local labels
  labels=$(echo "$1" | tr ' ' '\n' | sed -nE 's|^--node-labels=(.+)|\1|p' | tr ',\n' '  ')
  [[ -n $labels ]] || return 0
  # shellcheck disable=SC2086 # one argument for each label
  oc label "$as_node" "node/$NODE_NAME" $labels --overwrite
}

# replace NEW LIVE: does nothing if there is no NEW, or LIVE has the same content.
replace() {
  if [[ -f $1 ]] && ! cmp -s "$1" "$2"; then
    log "installing a new $2"
    touch "$restart_owed" && mv "$1" "$2"
  fi
}

# Nothing is replaced until OpenShift has accepted the file and the API its labels.
install_download() {
  local flags
  mv "$download_dir/node-config.yaml" "$candidate" || return 1
  flags=$(openshift-node-config "--config=$candidate") ||
    fail "the group's node-config.yaml is invalid; the node keeps the one it has" || return 1
  apply_labels "$flags" || fail "cannot label the node; it keeps the configuration it has" || return 1
  replace "$download_dir/volume-config.yaml" "$node_dir/volume-config.yaml" &&
    replace "$candidate" "$node_dir/node-config.yaml"
}

restart_kubelet() {
  log "restarting the kubelet"
  # tuned picks its profile by the node's labels.
  SYSTEMD_IGNORE_CHROOT=1 systemctl restart tuned || log "warning: tuned did not restart"
  pkill -U 0 -f '(^|/)hyperkube kubelet ' || fail "there is no kubelet to restart" || return 1
  rm -f "$restart_owed"
}

sync_once() {
  local config_sum sums
  download "$1" || fail "cannot fetch ConfigMap $1" || return 1
  trust_cluster_ca || log "warning: cannot add the cluster's CA to the host's trust store"

  # An edit made on the host lasts until the group changes or this container restarts.
  config_sum=$(checksum "$download_dir/node-config.yaml")
  sums="$config_sum $(checksum "$download_dir/volume-config.yaml")"
  if [[ $sums != "$settled" || ! -f $node_dir/node-config.yaml ]] ||
    [[ -f $download_dir/volume-config.yaml && ! -f $node_dir/volume-config.yaml ]]; then
    settled=''
    install_download || return 1
    settled=$sums
  fi
  if [[ -f $restart_owed ]]; then
    restart_kubelet || return 1
  fi
  oc annotate "$as_node" "node/$NODE_NAME" "node.openshift.io/md5sum=$config_sum" --overwrite
}

# rest GROUP: waits three minutes, or until the node is moved to another group.
rest() {
  local waited=0
  while [[ $waited -lt 180 && $(group_name) == "$1" ]]; do
    pause 15
    waited=$((waited + 15))
  done
}

while true; do
  group=$(group_name)
  if [[ -z $group ]]; then
    log "waiting until $NODE_SYSCONFIG sets BOOTSTRAP_CONFIG_NAME"
    pause 15
  elif sync_once "$group"; then
    rm -f "$candidate"
    rest "$group"
  else
    rm -f "$candidate"
    pause 10
  fi
done
