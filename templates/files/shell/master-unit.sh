# shellcheck shell=bash
# unit_of COMPONENT: prints the unit that runs it on a master that is still on 3.9.
unit_of() {
  local unit
  for unit in "atomic-openshift-master-$1.service" "origin-master-$1.service"; do
    if systemctl cat "$unit" >/dev/null 2>&1; then
      echo "$unit"
      return 0
    fi
  done
  return 1
}
