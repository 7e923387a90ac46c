# shellcheck shell=bash
master_dir=/etc/origin/master
if [[ -f $master_dir/master.env ]]; then
  set -a
  # shellcheck source=/dev/null
  . "$master_dir/master.env"
  set +a
fi
set -- "--config=$master_dir/master-config.yaml" "--loglevel=${DEBUG_LOGLEVEL:-2}"
