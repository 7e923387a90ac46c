#!/bin/bash
# Prints what the repositories have now. Only okdup's yum cache may change.
# Arguments: those of "yum list".
set -euo pipefail
forget_indexes
pinned yum -q list "$@"
