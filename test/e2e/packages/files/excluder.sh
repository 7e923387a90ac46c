#!/bin/bash
# Keeps some packages in the exclude line of yum.conf, or out of it.
set -euf
packages='@PACKAGES@'
config=/etc/yum.conf

others='' found=''
listed=$(sed -n 's/^exclude=//p' "$config")
for name in $listed; do
	if [[ " $packages " == *" $name "* ]]; then
		found+=" $name"
	else
		others+=" $name"
	fi
done

list() {
	grep -q '^exclude=' "$config" || sed -i '/^\[main\]/a exclude=' "$config"
	sed -i "s/^exclude=.*/exclude=$1/" "$config"
}

case ${1:-} in
	exclude) [[ $found == " $packages" ]] || list "$others $packages" ;;
	unexclude) list "$others" ;;
	status) [[ $found == " $packages" ]] ;;
	*)
		echo "usage: ${0##*/} exclude|unexclude|status" >&2
		exit 1
		;;
esac
