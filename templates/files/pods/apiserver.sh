#!/bin/bash
set -euo pipefail
#include master-env.sh
exec openshift start master api "$@"
