#!/bin/bash
# Prints what a node has that a new one should have too, and changes nothing.
set -uo pipefail

for file in /etc/yum.repos.d/*.repo /etc/pki/rpm-gpg/* /etc/pki/ca-trust/source/anchors/* \
	/etc/docker/daemon.json /etc/docker/certs.d/*/* /etc/containers/registries.conf /etc/containers/policy.json /etc/containers/registries.d/* \
	/etc/sysconfig/{docker,docker-network,docker-storage-setup,crio-network,crio-storage} /etc/crio/crio.conf /etc/crictl.yaml \
	/etc/systemd/system/{docker,cri-o,crio}.service.d/*.conf /etc/dnsmasq.d/* /etc/origin/cloudprovider/* \
	/etc/multipath.conf /etc/NetworkManager/conf.d/99-origin.conf /etc/origin/node/aws_ca_bundle.crt {/root,/var/lib/origin}/.docker/config.json; do
	if [[ -f $file && ! -L $file ]]; then
		printf 'file\t%s\n' "$file"
	fi
done
# rpm fails for a package that is not installed.
rpm -q --qf 'package\t%{NAME}\n' glusterfs-fuse ceph-common iscsi-initiator-utils device-mapper-multipath cifs-utils
for unit in iscsid multipathd rpcbind; do
	if [[ $(systemctl is-enabled "$unit" 2>/dev/null) == enabled ]]; then
		printf 'service\t%s\n' "$unit"
	fi
done
for boolean in virt_use_nfs virt_sandbox_use_nfs virt_use_fusefs virt_sandbox_use_fusefs; do
	if [[ $(getsebool "$boolean" 2>/dev/null) == "$boolean --> on" ]]; then
		printf 'boolean\t%s\n' "$boolean"
	fi
done
if systemctl -q is-active firewalld; then
	printf 'firewalld\tactive\n'
fi
printf 'end\n'
