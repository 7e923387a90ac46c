package install

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/etcd"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// hostSetup collects what one host gets, role by role.
type hostSetup struct {
	*Installer
	This *blueprint.Host

	packages []string
	entries  []vfs.Entry
	// removed names files of the packages.
	removed []string
	units   []string
	err     error
}

// Layout is what the installer leaves on one host.
type Layout struct {
	Packages []string
	// Files go over those of the packages.
	Files []vfs.Entry
	// Units are enabled.
	Units []string
}

// Layout works out a host's installation, with new keys at each call.
func (in *Installer) Layout(h *blueprint.Host) (Layout, error) {
	s := in.setUp(h)
	return Layout{s.packages, s.entries, s.units}, s.err
}

func (in *Installer) setUp(h *blueprint.Host) *hostSetup {
	s := &hostSetup{Installer: in, This: h}
	if h.Bare {
		s.bare()
		return s
	}
	s.common()
	if h.Etcd {
		s.etcd()
	}
	if h.Balancer {
		s.service("haproxy")
		s.file("/etc/haproxy/haproxy.cfg", 0o644, "balancer/haproxy.cfg")
	}
	if h.Master {
		s.master()
	}
	if h.Node {
		s.node()
		s.glusterd()
	}
	if h.Containerized && (h.Node || h.Etcd) {
		s.containerize()
	}
	return s
}

// Host installs the host's packages and files, and enables its units. It returns those units, none
// of which it starts.
func (in *Installer) Host(h *blueprint.Host, m *machine.Machine) (units []string, err error) {
	s := in.setUp(h)
	if h.Etcd && (h.Containerized || s.etcdInPod()) {
		s.add(etcd.DataFiles(h)...)
	} else if h.Etcd {
		s.etcdAccountAndData(m.FS)
	}
	if h.Node {
		s.install("skopeo") // as 3.9's health checks do
	}
	err = errors.Join(s.err, m.Packages.Install(s.resolvePackages()...), m.FS.Put(s.entries...))
	for _, name := range s.removed {
		err = errors.Join(err, m.FS.Remove(name))
	}
	if h.Node && in.Bootstrapped() {
		m.SELinux.SetBool(event.Actor{}, "container_manage_cgroup", true, true)
	}
	m.Systemd.Reload()
	for _, unit := range s.units {
		err = errors.Join(err, m.Systemd.Enable(unit))
	}
	if err != nil {
		return nil, fmt.Errorf("installing %s: %w", h.Name, err)
	}
	return s.units, nil
}

func (s *hostSetup) resolvePackages() (packages []*rpm.Package) {
	own := slices.Concat(catalog.Base(), catalog.OpenShift(s.Product, s.Product.Version(s.Release)), catalog.CRIO(s.Release), []*rpm.Package{catalog.Docker(s.This.Docker)})
	for _, name := range s.packages {
		if i := slices.IndexFunc(own, func(p *rpm.Package) bool { return p.Name == name }); i >= 0 {
			packages = append(packages, own[i])
		} else {
			packages = append(packages, machine.Stock(name))
		}
	}
	return packages
}

// bare adds what a minimal installation runs.
func (s *hostSetup) bare() {
	s.service("NetworkManager")
	// Red Hat's repositories come with the subscription.
	if s.Product.Enterprise {
		s.common()
		return
	}
	s.install("chrony")
	s.units = append(s.units, "chronyd.service")
}

func (s *hostSetup) common() {
	s.install("chrony")
	s.units = append(s.units, "chronyd.service")
	s.file("/etc/ansible/facts.d/openshift.fact", 0o600, "cluster/openshift.fact")
	if s.Product.Enterprise {
		s.file("/etc/yum.repos.d/redhat.repo", 0o644, "repos/redhat.repo")
		s.file("/etc/pki/rpm-gpg/RPM-GPG-KEY-redhat-release", 0o644, "repos/signing-key")
		return
	}
	s.file("/etc/yum.repos.d/CentOS-OpenShift-Origin"+s.ShortRelease()+".repo", 0o644, "repos/origin.repo")
	s.file("/etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-SIG-PaaS", 0o644, "repos/signing-key")
}

// ShortRelease is the release as the names of CentOS's repositories have it.
func (s *hostSetup) ShortRelease() string { return strings.ReplaceAll(s.Release, ".", "") }

func (s *hostSetup) install(names ...string) { s.packages = append(s.packages, names...) }

// service installs packages and enables the unit that each is named after.
func (s *hostSetup) service(names ...string) {
	s.install(names...)
	for _, name := range names {
		s.units = append(s.units, name+".service")
	}
}

func (s *hostSetup) add(entries ...vfs.Entry) { s.entries = append(s.entries, entries...) }

func (s *hostSetup) file(path string, mode fs.FileMode, source string) {
	text, err := render(source, s)
	s.err = errors.Join(s.err, err)
	s.add(vfs.File(path, mode, text))
}

func (s *hostSetup) certificate(path string, content []byte) {
	s.add(vfs.File(path, 0o644, string(content)))
}

// pair adds stem.crt and stem.key.
func (s *hostSetup) pair(stem string, pair pki.Pair) {
	s.certificate(stem+".crt", pair.Cert)
	s.add(vfs.File(stem+".key", 0o600, string(pair.Key)))
}
