# shellcheck shell=bash
die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# sandbox_of COMPONENT FORMAT: describes the newest sandbox of a static pod, running or not.
sandbox_of() {
  docker ps -l -a --format "$2" \
    --filter "label=io.kubernetes.container.name=POD" --filter "label=openshift.io/component=$1"
}

# container_of COMPONENT NAME: prints the ID of that pod's newest container of that name, if any.
container_of() {
  local pod_uid
  pod_uid=$(sandbox_of "$1" '{{ .Label "io.kubernetes.pod.uid" }}') || return 1
  [[ -n $pod_uid ]] || return 0
  docker ps -l -a -q --filter "label=io.kubernetes.container.name=$2" --filter "label=io.kubernetes.pod.uid=$pod_uid"
}
