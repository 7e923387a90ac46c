# The RPM. packaging/release sets the variables, and runs nfpm in a folder that holds the sources.
name: okdup
version: ${VERSION}
release: 1.el7
arch: ${ARCH}
platform: linux
maintainer: The okdup authors
license: Apache-2.0
description: |-
  okdup takes the place of openshift-ansible for the upgrade from OKD 3.9 to 3.10,
  and for node groups. It is one static binary that reads the existing Ansible
  inventory and works over SSH.
rpm:
  summary: Upgrade OKD 3.9 to 3.10 and manage node groups
  group: Applications/System
  # EL7's rpm 4.11 cannot read zstd.
  compression: gzip
  # So that the same commit gives the same bytes on any machine.
  buildhost: localhost
# The umask of whoever builds has no say in the modes.
contents:
  - {src: okdup, dst: /usr/bin/okdup, file_info: {mode: 0755}}
  - {src: okdup.1.gz, dst: /usr/share/man/man1/okdup.1.gz, type: doc, file_info: {mode: 0644}}
  - {src: completion.bash, dst: /usr/share/bash-completion/completions/okdup, file_info: {mode: 0644}}
  - {src: completion.zsh, dst: /usr/share/zsh/site-functions/_okdup, file_info: {mode: 0644}}
  - {dst: /usr/share/doc/okdup, type: dir, file_info: {mode: 0755}}
  - {dst: /usr/share/doc/okdup/docs, type: dir, file_info: {mode: 0755}}
  - {src: README.md, dst: /usr/share/doc/okdup/README.md, type: doc, file_info: {mode: 0644}}
  - {src: CHANGELOG.md, dst: /usr/share/doc/okdup/CHANGELOG.md, type: doc, file_info: {mode: 0644}}
  - {src: docs/*.md, dst: /usr/share/doc/okdup/docs/, file_info: {mode: 0644}}
  - {dst: /usr/share/licenses/okdup, type: dir, file_info: {mode: 0755}}
  - {src: LICENSES, dst: /usr/share/licenses/okdup/LICENSES, type: license, file_info: {mode: 0644}}
