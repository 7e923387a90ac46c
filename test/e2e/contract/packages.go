package contract

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
)

func (s suite) packagesAre(want ...string) {
	s.Helper()
	state, err := host.Observe(s.Context(), s.conn, []string{"docker"})
	s.must(err)
	var got []string
	for name, p := range state.Packages {
		if name == "openvswitch" {
			got = append(got, name)
		} else if strings.HasPrefix(name, "origin") {
			got = append(got, name+"-"+p.Version)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.Errorf("installed: %v\nwant:      %v", got, want)
	}
}

func (s suite) packages() {
	at := func(version string, names ...string) []string {
		for i := range names {
			names[i] += "-" + version
		}
		return names
	}
	family := func(version string) []string {
		return at(version, "origin", "origin-clients", "origin-master", "origin-node", "origin-sdn-ovs")
	}
	excluders := []string{"openvswitch", "origin-docker-excluder-3.9.0", "origin-excluder-3.9.0"}
	s.packagesAre(append(family("3.9.0"), excluders...)...)
	s.exits(1, host.DownloadPackages("origin-node-3.10*"))

	// What is installed can be fetched again, for the way back.
	s.prints(`mkdir /root/old; yum -y -q --disableexcludes=main reinstall --downloadonly --downloaddir=/root/old 'origin*' openvswitch >/dev/null; echo $?
		rpm -qp --qf '%{NAME}\n' /root/old/*.rpm | sort`,
		"0\nopenvswitch\norigin\norigin-clients\norigin-docker-excluder\norigin-excluder\norigin-master\norigin-node\norigin-sdn-ovs")

	// Only with --showduplicates is the installed version also available.
	s.prints(`for more in --showduplicates ''; do yum -q --disableexcludes=main $more list available origin-node 2>/dev/null | grep -c ' 3\.9\.0-'; done`, "1\n0")

	repository, err := templates.OriginRepository(release.V310, "")
	s.must(err)
	s.must(s.conn.Upload(s.Context(), repository.Path, repository.Content))
	s.prints("yum -q list 'origin-node-3.10*' >/dev/null; echo $?; origin-excluder status >/dev/null; echo $?", "1\n0")
	s.exits(0, host.DownloadPackages("origin-node-3.10*"))
	s.packagesAre(append(family("3.9.0"), excluders...)...)

	// An excluder switches itself on whenever it is installed.
	s.prints("origin-excluder unexclude; origin-excluder status >/dev/null; echo $?", "1")
	s.exits(0, host.FetchAndInstallPackages("origin-excluder-3.10*"))
	s.prints("grep -c '^exclude=.* origin-node' /etc/yum.conf", "1")
	excluders[2] = "origin-excluder-3.10.0"

	// The packages require each other at one version, so the master's goes up with the node's.
	s.exits(0, host.InstallPackages("origin-node-3.10*"))
	s.packagesAre(slices.Concat(family("3.10.0"), excluders, []string{"origin-hyperkube-3.10.0"})...)
	s.prints("openshift version | head -1 | cut -c -17; grep -c IMAGE_VERSION /etc/sysconfig/origin-node; ls /etc/sysconfig/origin-node*",
		"openshift v3.10.0\n1\n/etc/sysconfig/origin-node\n/etc/sysconfig/origin-node.rpmnew")

	s.exits(0, host.TryRemovingPackages("openvswitch"))
	s.prints("rpm -q --quiet openvswitch; echo $?", "0")
	s.exits(0, host.RemovePackages("openvswitch"))
	s.exits(0, host.RemovePackages("origin-master"))
	s.packagesAre(append(at("3.10.0", "origin", "origin-clients", "origin-hyperkube", "origin-node"), excluders[1:]...)...)
	s.prints("systemctl is-active --quiet openvswitch; echo $?; ls /opt/cni/bin 2>/dev/null; ls /etc/origin/master/master-config.yaml", "3\n/etc/origin/master/master-config.yaml")

	s.wayBack()

	s.prints(`rpm -U /root/old/*.rpm || echo older; rpm -e origin-hyperkube || echo needed
		rpm -e --nodeps origin-hyperkube; echo $?; rpm -U --oldpackage /root/old/*.rpm || echo present
		rpm -U --oldpackage --replacepkgs /root/old/*.rpm >/dev/null; echo $?`, "older\nneeded\n0\npresent\n0")
	s.packagesAre(append(family("3.9.0"), "openvswitch", "origin-docker-excluder-3.9.0", "origin-excluder-3.9.0")...)
	s.prints("openshift version | head -1 | cut -c -16; rpm -qf --qf '%{NAME}\\n' /usr/bin/hyperkube; grep -c IMAGE_VERSION /etc/sysconfig/origin-node; origin-excluder status >/dev/null; echo $?",
		"openshift v3.9.0\norigin\n1\n0")
}

// wayBack reads and tests, at 3.10, the files that were fetched at 3.9.
func (s suite) wayBack() {
	s.Helper()
	workspace := host.Workspace{Conn: s.conn, Dir: "/root/kept"}
	s.prints(`mkdir -p /root/kept; cp -r /root/old /root/kept/packages; cd /root/kept/packages
		: >'origin-3.9.0-1.el7.*.rpm'; head -c $(($(cat origin-master-*.rpm | wc -c) - 10)) origin-master-*.rpm >cut; mv cut origin-master-*.rpm`, "")
	inspection, err := workspace.Inspect(s.Context(), host.Query{})
	s.must(err)
	old := host.Package{Version: "3.9.0", Release: "1.el7"}
	node := host.Packages{"origin": old, "origin-clients": old, "origin-node": old}
	if len(inspection.Unstored(node)) > 0 || inspection.Stores("origin-master", old) || !inspection.EmptyFiles {
		s.Errorf("whole, cut and empty files are not told apart: %+v", inspection)
	}

	problems, err := workspace.TryReturn(s.Context(), node, nil)
	if s.must(err); len(problems) != 1 || !strings.HasPrefix(problems[0], "file /usr/bin/hyperkube ") {
		s.Errorf("with origin-hyperkube in the way, rpm says %q", problems)
	}
	problems, err = workspace.TryReturn(s.Context(), node, host.Packages{"origin-hyperkube": {Version: "3.10.0", Release: "1.el7"}})
	if s.must(err); len(problems) > 0 {
		s.Errorf("with origin-hyperkube to be erased, rpm says %q", problems)
	}
}
