#!/bin/bash
# Runs inside a copy of the Debian root. Takes out what would reach for hardware, and puts things
# where EL7 has them. Files are only removed and made: their content is shared with the original.
set -euo pipefail

units=/usr/lib/systemd/system
rm -rf /etc/systemd/system/* /usr/lib/systemd/system-generators /etc/ssh/ssh_host_* /etc/init.d/* /etc/haproxy \
	/etc/machine-id /var/lib/dbus/machine-id /etc/resolv.conf /etc/hostname /etc/dnf/dnf.conf /etc/localtime \
	"$units"/ssh.{service,socket} "$units/haproxy.service"
find "$units"/{sysinit,sockets,timers,multi-user,graphical,getty}.target.wants -type l \
	! -name 'dbus.*' ! -name systemd-journald.service ! -name systemd-journald.socket ! -name systemd-journald-dev-log.socket \
	! -name systemd-journal-flush.service ! -name systemd-tmpfiles-setup.service -delete
for unit in systemd-journald-audit.socket systemd-remount-fs.service; do
	ln -s /dev/null "/etc/systemd/system/$unit"
done
ln -s "$units/multi-user.target" /etc/systemd/system/default.target
systemctl --quiet enable sshd.service

mkdir -p /usr/libexec/openssh /etc/{sysconfig,yum.repos.d,pki/ca-trust/source/anchors} /usr/lib/modules
ln -s /usr/lib/openssh/sftp-server /usr/libexec/openssh/sftp-server
ln -sf bash /usr/bin/sh
ln -s dnf /usr/bin/yum
ln -s ../yum.conf /etc/dnf/dnf.conf
touch /etc/localtime /etc/resolv.conf
