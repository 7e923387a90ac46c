# shellcheck shell=bash
log() {
  echo "$*" >&2
}

# A sleep in the foreground would put off the TERM trap until it ended.
pause() {
  sleep "$1" &
  wait
}

# The pod shares the host's processes, so a sleep left behind would outlive the script.
leave() {
  # shellcheck disable=SC2046 # one argument for each job
  kill $(jobs -p) 2>/dev/null || true
  exit 0
}
trap leave TERM
