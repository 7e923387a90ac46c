package catalog

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Admits lets anyone pull, except from the registry that the inventory has an account at.
func (r *Registry) Admits(host, login string) bool {
	return r.login == nil || host != r.login.Registry || login == r.login.User+":"+r.login.Password
}

const (
	nodeEntrypoint = "#!/bin/bash\nexec /usr/bin/openshift start node \"--config=$CONFIG_FILE\" $OPTIONS\n"
	ovsEntrypoint  = `#!/bin/bash
control=/usr/share/openvswitch/scripts/ovs-ctl
trap '$control stop; exit 0' TERM
$control start --system-id=random || exit
while true; do sleep 86400 & wait; done
`
)

// containerImage finds the images that a containerized 3.9 host runs as its services, or returns nil.
func (r *Registry) containerImage(name string) *docker.Image {
	is := func(part, tag string) bool { return name == docker.Normalize(r.product.ContainerImage(part)+":"+tag) }
	const entrypoint = "/usr/local/bin/run.sh"
	version := r.product.Old
	openshift := []vfs.Entry{proc.Binary("/usr/bin/openshift", "openshift", version), proc.Binary("/usr/bin/oc", "oc", version)}
	switch tag := "v" + version; {
	case is("master", tag):
		return &docker.Image{Name: name, Files: openshift, Entrypoint: []string{"/usr/bin/openshift"}}
	case is("node", tag):
		return &docker.Image{Name: name, Files: slices.Concat(openshift, cniFiles(version), []vfs.Entry{vfs.File(entrypoint, 0o755, nodeEntrypoint)}), Entrypoint: []string{entrypoint}}
	case is("openvswitch", tag):
		return &docker.Image{Name: name, Files: append(ovsFiles(), vfs.File(entrypoint, 0o755, ovsEntrypoint)), Entrypoint: []string{entrypoint}}
	case is("etcd", "latest"):
		return &docker.Image{Name: name, Files: etcdFiles("/usr/bin", EtcdVersion)}
	}
	return nil
}

// Docker is the distribution's package at one of its versions.
func Docker(version string) *rpm.Package {
	p := *machine.Stock("docker")
	p.Version, p.Files = version, slices.Clone(p.Files)
	for i, file := range p.Files {
		if program, _, is := proc.ProgramIn(file.Data); is {
			p.Files[i] = proc.Binary(file.Path, program, version)
		}
	}
	return &p
}

func runc() *rpm.Package {
	return &rpm.Package{Name: "runc", Version: "1.0.0", Release: "27.rc5.el7", Files: []vfs.Entry{proc.Binary("/usr/bin/runc", "runc", "")}}
}

// CRIO lists the packages of the CRI-O that goes with a release. Each brings networks of its own.
func CRIO(release string) []*rpm.Package {
	version := map[string]string{blueprint.OldRelease: "1.9.13", blueprint.NewRelease: "1.10.6", blueprint.LastRelease: "1.11.16"}[release]
	crio := service(&rpm.Package{Name: "cri-o", Version: version, Release: "1.el7", Requires: []string{"runc"}, Files: []vfs.Entry{
		proc.Binary("/usr/bin/crio", "crio", version),
		vfs.File("/etc/crio/crio.conf", 0o644, "# CRI-O "+version+"\n[crio.image]\npause_image = \"kubernetes/pause\"\n"),
		vfs.File("/etc/cni/net.d/100-crio-bridge.conf", 0o644, `{"cniVersion": "0.3.0", "name": "crio-bridge", "type": "bridge"}`),
		vfs.File("/etc/cni/net.d/200-loopback.conf", 0o644, `{"cniVersion": "0.3.0", "type": "loopback"}`),
	}})
	for _, file := range crio.Files {
		if strings.HasPrefix(file.Path, "/etc/") {
			crio.Config = append(crio.Config, file.Path)
		}
	}
	if release == blueprint.OldRelease {
		return []*rpm.Package{crio}
	}
	tools := map[string]string{blueprint.NewRelease: "1.0.0", blueprint.LastRelease: "1.11.1"}[release]
	return []*rpm.Package{crio, {Name: "cri-tools", Version: tools, Release: "5.el7", Files: []vfs.Entry{proc.Binary("/usr/bin/crictl", "crictl", "")}}}
}
