#!/bin/bash
# Runs the client that $0 names with a home of its own. oc believes for ten minutes what it has cached
# there about the API's resources, and no flag moves that cache.
# Arguments: [--context=NAME] --config=FILE, and the rest of the command line.
set -euo pipefail
HOME=$(mktemp -d /run/okdup-oc.XXXXXX)
export HOME
trap 'rm -rf -- "$HOME"' EXIT
# Not every command obeys --context, so a copy of the kubeconfig gets that as its current one.
if [[ $1 == --context=* ]]; then
	cp -- "${2#--config=}" "$HOME/config"
	"$0" "--config=$HOME/config" config use-context "${1#--context=}" >/dev/null
	shift 2
	set -- "--config=$HOME/config" "$@"
fi
"$0" "$@"
