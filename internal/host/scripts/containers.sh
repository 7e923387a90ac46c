#!/bin/bash
# containers CLIENT NAMESPACE NAME [-a]: prints the IDs of pods' containers of that name, the newest first.
containers() {
	local label=--filter=label=
	if [[ $1 == crictl ]]; then
		label=--label=
	fi
	"$1" ps -q "${@:4}" "${label}io.kubernetes.pod.namespace=$2" "${label}io.kubernetes.container.name=$3"
}
