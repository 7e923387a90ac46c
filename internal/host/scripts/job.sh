#!/bin/bash
# Runs a command as a systemd unit, which outlives the connection, and reports as the command did.
# Called again with the same id, it only waits for that result.
# Arguments: unit, id, the command.
set -euo pipefail
unit=$1.service id=$2 dir=/run/okdup/$1
shift 2

# systemd expands $ in a command line, so the command and its environment travel in files.
# shellcheck disable=SC2016
runner='dir=${0%/*} command=()
while IFS= read -r -d "" setting; do export "$setting"; done <"$dir/environment"
while IFS= read -r -d "" word; do command+=("$word"); done <"$dir/command"
"${command[@]}" >"$dir/out" 2>"$dir/err"
echo "$?" >"$dir/ending"
mv "$dir/ending" "$dir/status"'

# A transient unit is forgotten when it ends, unless it was killed.
await() {
	local state failures=0
	while true; do
		if ! state=$(systemctl show -p LoadState -p ActiveState "$unit"); then
			# An update of systemd itself makes it deaf for a moment.
			[[ $((failures += 1)) -lt 150 ]] || exit 1
		elif [[ $state != *=loaded* || $state == *=failed* ]] || [[ $state == *=inactive* && -e $dir/status ]]; then
			return 0
		fi
		sleep 0.2
	done
}

await
if [[ ! -e $dir/$id ]]; then
	systemctl reset-failed "$unit" 2>/dev/null || true
	rm -rf -- "$dir"
	umask 077
	mkdir -p -- "$dir"
	printf '%s\0' "$@" >"$dir/command"
	for name in PATH LC_ALL HOME http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY; do
		if [[ -n ${!name:-} ]]; then
			printf '%s=%s\0' "$name" "${!name}"
		fi
	done >"$dir/environment"
	printf '%s\n' "$runner" >"$dir/run"
	if ! said=$(systemd-run --unit="$unit" /bin/bash "$dir/run" 2>&1); then
		echo "$said" >&2
		exit 1
	fi
	: >"$dir/$id"
	await
fi

if [[ ! -e $dir/status ]]; then
	echo "$unit was ended before its command had finished" >&2
	exit 1
fi
cat -- "$dir/out"
cat -- "$dir/err" >&2
exit "$(cat -- "$dir/status")"
