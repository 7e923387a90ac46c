# shellcheck shell=bash
# wait_until WHAT COMMAND...: gives up after ten minutes, which shows as a restart of the pod.
wait_until() {
  local what=$1 tries=0
  shift
  until "$@"; do
    if [[ $tries -ge 40 ]]; then
      log "gave up waiting until $what"
      exit 1
    fi
    log "waiting until $what"
    tries=$((tries + 1))
    pause 15
  done
}
