#!/bin/bash
set -euo pipefail
#include master-env.sh
exec openshift start master controllers --listen=https://0.0.0.0:8444 "$@"
