#!/bin/bash
# Runs inside a copy of the hosts' root. Builds and signs the packages, and leaves the yum
# repositories and their key in /repos.
set -euo pipefail
here=${0%/*}

gpg --quiet --batch --passphrase '' --quick-generate-key 'okdup lab' rsa2048 sign never
mkdir /repos
gpg --armor --export >/repos/signing-key

# build REPOSITORY SPEC [OPTION...]
build() {
	local repository=/repos/$1 spec=$2
	shift 2
	rpmbuild --quiet -bb --load "$here/macros" --define "_sourcedir $here/files" --define "_rpmdir $repository" "$@" "$here/$spec"
	rpmsign --define '_gpg_name okdup lab' --define '__gpg /usr/bin/gpg' --addsign "$repository"/*.rpm >/dev/null
	createrepo_c --quiet --no-database "$repository"
}

build os distribution.spec
build updates distribution.spec --define 'update 2'
build openshift-origin39 origin.spec --define 'minor 9'
build openshift-origin310 origin.spec --define 'minor 10'
build openshift-origin3101 origin.spec --define 'minor 10' --define 'micro 1'
build openshift-origin311 origin.spec --define 'minor 11'
