# OKD's packages at 3.%%{minor}: their names, what they require of each other, their configuration
# files and their scriptlets. The programs are stand-ins.
%global locked = %{version}-%{release}

Name: origin
Version: 3.%{minor}.%{?micro}%{!?micro:0}
Release: 1.el7
Summary: The lab's OpenShift
License: Apache-2.0
Requires: origin-clients %{locked}
%description
%{summary}

%package clients
Summary: The lab's oc
%description clients
%{summary}

%package master
Summary: The lab's master
Requires: origin %{locked}
%description master
%{summary}

%package node
Summary: The lab's node
Requires: socat
%if %{minor} >= 10
Requires: origin-hyperkube %{locked}
%endif
%if %{minor} < 11
Requires: origin %{locked}, conntrack-tools, nfs-utils
%endif
%if %{minor} == 10
Requires: docker >= 1.13
%endif
%description node
%{summary}

%if %{minor} >= 10
%package hyperkube
Summary: The lab's kubelet
%description hyperkube
%{summary}
%endif

%package sdn-ovs
Summary: The lab's CNI plug-ins
Requires: origin-node %{locked}, openvswitch >= 2.6.1
%description sdn-ovs
%{summary}

%package excluder
Summary: Keeps OpenShift's packages from yum
BuildArch: noarch
%description excluder
%{summary}

%package docker-excluder
Summary: Keeps later releases of Docker from yum
BuildArch: noarch
%description docker-excluder
%{summary}

%install
%standin /usr/bin/openshift %{version}
%standin /usr/bin/oc %{version}
%standin /opt/cni/bin/openshift-sdn %{version}
%standin /opt/cni/bin/host-local %{version}
%standin /opt/cni/bin/loopback %{version}
%standin /usr/bin/hyperkube %{version}
%if %{minor} >= 10
%standin /usr/bin/openshift-node-config %{version}
%else
%ship origin-master.service %{units}/origin-master.service
%endif
cd %{buildroot}
mkdir -p etc/{cni/net.d,origin/{master,node},sysconfig} usr/sbin var/lib/origin
ln -s oc usr/bin/kubectl
# The default differs between the releases, so an update leaves an .rpmnew beside an edited file.
printf '# %{version}\nOPTIONS="--loglevel=0"\n' >etc/sysconfig/origin-node
%if %{minor} >= 11
echo '# populated by openshift-ansible' >etc/sysconfig/origin-node
%endif
sed 's/@PACKAGES@/origin origin-clients origin-clients-redistributable origin-master origin-node origin-pod origin-recycle origin-sdn-ovs origin-tests/' \
  %{_sourcedir}/excluder.sh >usr/sbin/origin-excluder
sed 's/@PACKAGES@/docker*1.14* docker*1.15* docker*1.16* docker*1.17* docker*1.18* docker*1.19* docker*1.20*/' \
  %{_sourcedir}/excluder.sh >usr/sbin/origin-docker-excluder

%files
/usr/bin/openshift
%if %{minor} < 10
/usr/bin/hyperkube
%endif
%dir /var/lib/origin
%dir %attr(700,root,root) /etc/origin

%files clients
/usr/bin/oc
/usr/bin/kubectl

%files master
%dir %attr(700,root,root) /etc/origin/master
%if %{minor} < 10
%{units}/origin-master.service
%endif

%preun node
%retire origin-node.service

%files node
%config(noreplace) /etc/sysconfig/origin-node
%dir %attr(700,root,root) /etc/origin/node
%if %{minor} >= 10
/usr/bin/openshift-node-config

%files hyperkube
/usr/bin/hyperkube
%endif

%files sdn-ovs
%dir /etc/cni/net.d
/opt/cni/bin

%{lua:
for _, name in ipairs({"excluder", "docker-excluder"}) do
  local script = "/usr/sbin/origin-" .. name
  print("%pretrans " .. name .. "\nif [ -s " .. script .. " ]; then " .. script .. " unexclude; fi\n")
  print("%posttrans " .. name .. "\n" .. script .. " exclude\n")
  print("%preun " .. name .. "\nif [ $1 -eq 0 ]; then " .. script .. " unexclude; fi\n")
  print("%files " .. name .. "\n%attr(744,root,root) " .. script .. "\n")
end
}
