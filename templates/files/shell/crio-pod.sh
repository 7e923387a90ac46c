# shellcheck shell=bash
die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# sandbox_of COMPONENT: prints the ID of the newest sandbox of a static pod, if any.
sandbox_of() {
  crictl pods -l -q --label "io.kubernetes.container.name=POD" --label "openshift.io/component=$1"
}

# container_of COMPONENT NAME: prints the ID of that pod's newest container of that name, if any.
container_of() {
  local sandbox pod_uid
  sandbox=$(sandbox_of "$1") || return 1
  [[ -n $sandbox ]] || return 0
  pod_uid=$(crictl inspectp "$sandbox" | sed -nE 's|^ *"io.kubernetes.pod.uid": "([^"]+)".*|\1|p') || return 1
  [[ -n $pod_uid ]] || return 0
  crictl ps -l -q --label "io.kubernetes.container.name=$2" --label "io.kubernetes.pod.uid=${pod_uid%%$'\n'*}"
}
