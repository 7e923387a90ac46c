# The packages of CentOS 7 that a 3.9 host has. The programs of the hosts' Debian root stay outside
# rpm's database, so some of these hold only a unit or nothing at all.
Name: centos-release
Version: 7
Release: %{?update}%{!?update:1}.el7
Summary: Gives yum its release, its base repository and a shell
License: Apache-2.0
Provides: system-release(releasever) = 7, /bin/sh

%description
%{summary}

%{lua:
for name, version in string.gmatch([[
  NetworkManager=1.10.2 bash-completion=2.1 chrony=3.2 conntrack-tools=1.4.4 dnsmasq=2.76 docker=1.13.1 etcd=3.2.21
  haproxy=1.5.18 httpd-tools=2.4.6 iptables-services=1.4.21 nfs-utils=1.3.0 openvswitch=2.7.3 skopeo=0.1.31 socat=1.7.3.2 tuned=2.9.0
  yum-utils=1.1.31
]], "(%S+)=(%S+)") do
  print("%package -n " .. name .. "\nVersion: " .. version .. "\nSummary: The lab's " .. name .. "\n")
  print("%description -n " .. name .. "\nThe lab's " .. name .. ".\n")
end
}

%install
%ship CentOS-Base.repo /etc/yum.repos.d/CentOS-Base.repo
for unit in NetworkManager chronyd iptables tuned; do
  install -D -m 644 %{_sourcedir}/idle.service %{buildroot}%{units}/$unit.service
done
for unit in dnsmasq docker etcd haproxy openvswitch; do
  install -D -m 644 %{_sourcedir}/$unit.service %{buildroot}%{units}/$unit.service
done
%standin /usr/bin/docker 1.13.1
%standin /usr/bin/dockerd 1.13.1
%standin /usr/bin/ovs-vsctl 2.7.3
%standin /usr/share/openvswitch/scripts/ovs-ctl 2.7.3
cd %{buildroot}
mkdir -p etc/{NetworkManager/dispatcher.d,containers/registries.d,dnsmasq.d,docker/certs.d,etcd,openvswitch,sysconfig,tuned} var/lib/{docker,etcd}
ln -s /opt/lab/real/etcd /opt/lab/real/etcdctl usr/bin/
echo 'conf-dir=/etc/dnsmasq.d,.rpmnew,.rpmsave,.rpmorig' >etc/dnsmasq.conf
echo "OPTIONS='--selinux-enabled --signature-verification=false'" >etc/sysconfig/docker
echo 'ETCD_DATA_DIR="/var/lib/etcd/default.etcd"' >etc/etcd/etcd.conf
echo 'CentOS Linux release 7.5.1804 (Core)' >etc/redhat-release
echo virtual-guest >etc/tuned/active_profile

%files
%config(noreplace) /etc/yum.repos.d/CentOS-Base.repo
/etc/redhat-release

%files -n iptables-services
%{units}/iptables.service

%files -n NetworkManager
%{units}/NetworkManager.service
%dir /etc/NetworkManager/dispatcher.d

%files -n chrony
%{units}/chronyd.service

%files -n tuned
%{units}/tuned.service
%config(noreplace) /etc/tuned/active_profile

%files -n dnsmasq
%{units}/dnsmasq.service
%config(noreplace) /etc/dnsmasq.conf
%dir /etc/dnsmasq.d

%files -n haproxy
%{units}/haproxy.service

%files -n docker
%{units}/docker.service
/usr/bin/docker
/usr/bin/dockerd
%config(noreplace) /etc/sysconfig/docker
%dir /etc/containers/registries.d
%dir /etc/docker/certs.d
%dir /var/lib/docker

%pre -n etcd
getent group etcd >/dev/null || groupadd --system --gid 996 etcd
getent passwd etcd >/dev/null || useradd --system --uid 996 --gid etcd --home-dir /var/lib/etcd --shell /sbin/nologin etcd

%preun -n etcd
%retire etcd.service

%files -n etcd
%{units}/etcd.service
/usr/bin/etcd
/usr/bin/etcdctl
%config(noreplace) /etc/etcd/etcd.conf
%dir %attr(755,etcd,etcd) /var/lib/etcd

%preun -n openvswitch
%retire openvswitch.service

%files -n openvswitch
%{units}/openvswitch.service
/usr/bin/ovs-vsctl
/usr/share/openvswitch
%dir /etc/openvswitch

%files -n bash-completion
%files -n conntrack-tools
%files -n httpd-tools
%files -n nfs-utils
%files -n skopeo
%files -n socat
%files -n yum-utils
