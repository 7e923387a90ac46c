// Package catalog holds what the lab's hosts can download: RPM packages and container images.
package catalog

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// EtcdVersion is what the cluster runs, and EtcdUser owns its files.
const (
	EtcdVersion = "3.2.22"
	EtcdUser    = 996
)

//go:embed units
var units embed.FS

// Mirror serves the base packages, and each release at its usual addresses. The lab cannot know what the
// inventory's own repositories hold, so they have 3.10, and 3.11 too unless their address names 3.10.
func Mirror(c *blueprint.Cluster) *rpm.Mirror {
	mirror := rpm.NewMirror()
	mirror.Serve(machine.BaseURL, machine.StockPackages()...)
	mirror.Serve(machine.BaseURL, append(Base(), etcd("3.3.11"), Docker(blueprint.OldDocker))...)
	for _, release := range blueprint.Releases() {
		packages := append(OpenShift(c.Product, c.Product.Version(release)), CRIO(release)...)
		for _, url := range addresses(c, release) {
			mirror.Serve(url, packages...)
		}
	}
	return mirror
}

var namesNewRelease = regexp.MustCompile(`(^|[^\d.])3[._-]?10($|[^\d.])`)

// addresses lists the repositories that have a release's packages.
func addresses(c *blueprint.Cluster, release string) (urls []string) {
	for _, url := range c.OwnRepositories {
		if release == blueprint.NewRelease || release == blueprint.LastRelease && !namesNewRelease.MatchString(url) {
			urls = append(urls, url)
		}
	}
	if c.Product.Enterprise {
		return append(urls, "https://cdn.redhat.com/content/dist/rhel/server/7/7Server/x86_64/ose/"+release+"/os")
	}
	name := "openshift-origin" + strings.ReplaceAll(release, ".", "")
	for _, site := range []string{
		"http://mirror.centos.org/centos/7", "http://buildlogs.centos.org/centos/7", "https://buildlogs.centos.org/centos/7",
		"http://vault.centos.org/centos/7", "https://vault.centos.org/centos/7", "http://vault.centos.org/7.9.2009", "https://vault.centos.org/7.9.2009",
		"file:///srv/centos/7",
	} {
		urls = append(urls, site+"/paas/x86_64/"+name+"/")
	}
	if release != blueprint.OldRelease {
		urls = append(urls, rpm.Anywhere("centos-"+name))
	}
	return urls
}

// Base lists the distribution's packages whose programs the lab's cluster supplies.
func Base() []*rpm.Package {
	dnsmasq := *machine.Stock("dnsmasq")
	dnsmasq.Files = append(slices.Clone(dnsmasq.Files), proc.Binary("/usr/sbin/dnsmasq", "dnsmasq", dnsmasq.Version), unit("dnsmasq", "dnsmasq"))
	return []*rpm.Package{
		etcd(EtcdVersion), &dnsmasq, runc(),
		{Name: "git", Version: "1.8.3.1", Release: "13.el7"},
		{Name: "bind-utils", Version: "9.9.4", Release: "61.el7"},
		service(&rpm.Package{Name: "openvswitch", Version: "2.7.3", Release: "1.el7", Files: append(ovsFiles(), vfs.Dir("/etc/openvswitch", 0o755))}),
		service(&rpm.Package{Name: "haproxy", Version: "1.5.18", Release: "9.el7", Files: []vfs.Entry{proc.Binary("/usr/sbin/haproxy", "haproxy", "1.5.18")}}),
	}
}

func etcd(version string) *rpm.Package {
	data := vfs.Dir("/var/lib/etcd", 0o755)
	data.UID, data.GID = EtcdUser, EtcdUser
	return service(&rpm.Package{
		Name: "etcd", Version: version, Release: "1.el7", Config: []string{"/etc/etcd/etcd.conf"},
		Files: append(etcdFiles("/usr/bin", version), data, vfs.File("/etc/etcd/etcd.conf", 0o644, "ETCD_DATA_DIR=\"/var/lib/etcd/default.etcd\"\n")),
		// As in a real scriptlet, a failure does not undo the installation.
		PostInstall: func(p *proc.Process, _ int) { _ = AddEtcdAccount(p.FS) },
	})
}

// AddEtcdAccount makes the user and the group that the package brings, unless the host has them.
func AddEtcdAccount(host *vfs.FS) (err error) {
	if host.Users().Find("etcd") != nil {
		return nil
	}
	for file, record := range map[string]string{"/etc/passwd": "etcd:x:%[1]d:%[1]d:etcd user:/var/lib/etcd:/sbin/nologin\n", "/etc/group": "etcd:x:%d:\n"} {
		accounts, readErr := host.ReadFile(file)
		err = errors.Join(err, readErr, host.WriteFile(file, fmt.Appendf(slices.Clone(accounts), record, EtcdUser), 0o644))
	}
	return err
}

// service gives the package the unit of its own name, and stops that when the package is removed.
func service(p *rpm.Package) *rpm.Package {
	p.Arch = "x86_64"
	p.Files = append(p.Files, unit(p.Name, p.Name))
	p.PreRemove = retire(p.Name)
	return p
}

func unit(name, source string) vfs.Entry {
	text, err := units.ReadFile("units/" + source + ".service")
	if err != nil {
		panic(err)
	}
	return vfs.File("/usr/lib/systemd/system/"+name+".service", 0o644, string(text))
}

func retire(name string) func(*proc.Process, int) {
	return func(p *proc.Process, remaining int) {
		if remaining == 0 {
			quiet := p.Child("bash", "-c", `systemctl disable "$0"; systemctl stop "$0"`, name+".service")
			quiet.Stdout, quiet.Stderr = nil, nil
			p.RunSpec(quiet)
		}
	}
}

const sdnDropIn = "[Unit]\nRequires=openvswitch.service\nAfter=openvswitch.service\n"

// OpenShift lists one version's packages. They require each other at exactly that version. Unlike the real ones up to 3.10,
// the node's does not require Docker, so that a host without it shows whatever relies on Docker under CRI-O.
func OpenShift(product blueprint.Product, version string) []*rpm.Package {
	const release = "1.el7"
	name := product.Prefix
	locked := func(suffix string) string { return name + suffix + " = " + version + "-" + release }
	sysconfig := "/etc/sysconfig/" + name + "-node"
	node := &rpm.Package{
		Name: name + "-node", Requires: []string{locked(""), "socat", "nfs-utils", "conntrack-tools"}, Config: []string{sysconfig},
		Files:     []vfs.Entry{vfs.File(sysconfig, 0o644, "OPTIONS=--loglevel=0\nCONFIG_FILE=/etc/origin/node/node-config.yaml\n")},
		PreRemove: retire(name + "-node"),
	}
	base := &rpm.Package{Name: name, Requires: []string{locked("-clients")}, Files: []vfs.Entry{proc.Binary("/usr/bin/openshift", "openshift", version)}}
	clients := &rpm.Package{Name: name + "-clients", Files: []vfs.Entry{proc.Binary("/usr/bin/oc", "oc", version), vfs.Link("/usr/bin/kubectl", "oc")}}
	sdn := &rpm.Package{Name: name + "-sdn-ovs", Requires: []string{locked("-node"), "openvswitch >= 2.6.1"}, Files: cniFiles(version)}
	packages := []*rpm.Package{
		node, base, clients, sdn,
		{Name: name + "-master", Requires: []string{locked("")}, Files: []vfs.Entry{unit(name+"-master", "master")}},
		excluder(name+"-excluder", version), excluder(name+"-docker-excluder", version),
	}
	hyperkube := proc.Binary("/usr/bin/hyperkube", "hyperkube", version)
	if blueprint.Release(version) == blueprint.OldRelease {
		base.Files = append(base.Files, hyperkube)
		clients.Requires = []string{"git"}
		node.Files = append(node.Files, unit(node.Name, "node"))
		sdn.Requires = append(sdn.Requires, "bind-utils")
		sdn.Files = append(sdn.Files, vfs.File("/usr/lib/systemd/system/"+node.Name+".service.d/openshift-sdn-ovs.conf", 0o644, sdnDropIn))
	} else {
		node.Requires = append(node.Requires, locked("-hyperkube"))
		node.Files[0].Data = []byte("OPTIONS=\nDEBUG_LOGLEVEL=2\n")
		node.Files = append(node.Files, proc.Binary("/usr/bin/openshift-node-config", "openshift-node-config", version))
		packages = append(packages, &rpm.Package{Name: name + "-hyperkube", Files: []vfs.Entry{hyperkube}})
	}
	if blueprint.Release(version) == blueprint.LastRelease {
		// Nothing ties /usr/bin/openshift and oc to the kubelet any more.
		node.Requires = []string{locked("-hyperkube"), "socat"}
		node.Files[0].Data = []byte("# populated by openshift-ansible\n")
		sdn.Requires = append(sdn.Requires, "conntrack-tools")
	}
	for _, p := range packages {
		p.Version, p.Release = version, release
		if p.Arch == "" {
			p.Arch = "x86_64"
		}
	}
	return packages
}

// An excluder switches itself on after every install or update.
func excluder(name, version string) *rpm.Package {
	script := "/usr/sbin/" + name
	return &rpm.Package{
		Name: name, Arch: "noarch", Files: []vfs.Entry{proc.Binary(script, "excluder", version)},
		PostInstall: func(p *proc.Process, _ int) { p.Run(script, "exclude") },
		PreRemove: func(p *proc.Process, remaining int) {
			if remaining == 0 {
				p.Run(script, "unexclude")
			}
		},
	}
}

func etcdFiles(dir, version string) []vfs.Entry {
	return []vfs.Entry{proc.Binary(dir+"/etcd", "etcd", version), proc.Binary(dir+"/etcdctl", "etcdctl", version)}
}

func ovsFiles() []vfs.Entry {
	return []vfs.Entry{proc.Binary("/usr/share/openvswitch/scripts/ovs-ctl", "ovs-ctl", ""), proc.Binary("/usr/bin/ovs-vsctl", "ovs-vsctl", "")}
}

func cniFiles(version string) (files []vfs.Entry) {
	for _, plugin := range []string{"openshift-sdn", "host-local", "loopback"} {
		files = append(files, proc.Binary("/opt/cni/bin/"+plugin, plugin, version))
	}
	return files
}
