#!/bin/bash
# Goes before each script that reads stored packages.

# build_in FILE prints the NAME-VERSION-RELEASE of a whole binary package, and nothing for any other file.
# rpm takes a name for a pattern, and 4.11 exits 0 if that matches nothing.
build_in() {
	if [[ -s $1 && $1 != *.src.rpm && $1 != *'*'* ]] && rpm -K --nosignature "$1" >/dev/null 2>&1; then
		rpm -qp --nosignature --qf '%{NAME}-%{VERSION}-%{RELEASE}' "$1"
	fi
}

# file_of FOLDER BUILD prints the file that holds a package. It is most likely named after it.
file_of() {
	local file
	for file in "$1/$2".*.rpm "$1"/*.rpm; do
		if [[ $(build_in "$file") == "$2" ]]; then
			printf '%s' "$file"
			return 0
		fi
	done
	return 1
}
