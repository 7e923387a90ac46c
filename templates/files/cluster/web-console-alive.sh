#!/bin/sh
# The console reads its configuration once, so a change has to restart it.
first_seen=/tmp/webconsole-config.hash
now=$(md5sum /var/webconsole-config/webconsole-config.yaml) || exit 1
[ -s "$first_seen" ] || echo "$now" >"$first_seen"
if [ "$now" != "$(cat "$first_seen")" ]; then
  echo "the configuration is newer than this container"
  exit 1
fi
curl -k -f https://0.0.0.0:8443/console/
