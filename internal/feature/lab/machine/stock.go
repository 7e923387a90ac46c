package machine

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/sshd"
	"github.com/okdup/okdup/internal/feature/lab/machine/tools"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// BaseURL is the distribution's repository, which every host has enabled.
const BaseURL = "http://mirror.centos.org/centos/7/os/x86_64/"

// The packages that every host has, and those that it can install, with their versions in EL 7.5.
const (
	minimal = `bash-4.2.46 ca-certificates-2017.2.20 coreutils-8.22 curl-7.29.0 diffutils-3.3 findutils-4.5.11 glibc-common-2.17 grep-2.20 gzip-1.5
		hostname-3.13 iproute-4.11.0 libselinux-utils-2.5 openssh-server-7.4p1 policycoreutils-2.5 procps-ng-3.3.10 rpm-4.11.3
		sed-4.2.2 sudo-1.8.19p2 systemd-219 tar-1.26 util-linux-2.23.2 yum-3.4.3 yum-utils-1.1.31`
	optional = `NetworkManager-1.10.2 bash-completion-2.1 chrony-3.2 conntrack-tools-1.4.4 dnsmasq-2.76 docker-1.13.1
		httpd-tools-2.4.6 iptables-services-1.4.21 nfs-utils-1.3.0 skopeo-0.1.31 socat-1.7.3.2 tuned-2.9.0`
)

// builtinPrograms are the shell's builtins that are also files.
var builtinPrograms = []string{"[", "echo", "false", "kill", "printf", "pwd", "test", "true"}

// Stock returns one of the distribution's packages, or nil.
func Stock(name string) *rpm.Package { return stock()[name] }

// StockPackages lists the distribution's packages.
func StockPackages() []*rpm.Package { return slices.Collect(maps.Values(stock())) }

func splitVersion(text string) (name, version string) {
	dash := strings.LastIndex(text, "-")
	return text[:dash], text[dash+1:]
}

func minimalInstall() (packages []*rpm.Package) {
	for text := range strings.FieldsSeq(minimal) {
		name, _ := splitVersion(text)
		packages = append(packages, Stock(name))
	}
	return packages
}

var stock = sync.OnceValue(func() map[string]*rpm.Package {
	packages := map[string]*rpm.Package{}
	for text := range strings.FieldsSeq(minimal + " " + optional) {
		name, version := splitVersion(text)
		packages[name] = &rpm.Package{Name: name, Version: version, Release: "1.el7"}
	}
	add := func(name string, files ...vfs.Entry) { packages[name].Files = append(packages[name].Files, files...) }
	command := func(name, file string) { add(name, proc.Binary(file, path.Base(file), packages[name].Version)) }
	config := func(name, file, content string) {
		add(name, vfs.File(file, 0o644, content))
		packages[name].Config = append(packages[name].Config, file)
	}
	service := func(name, unit, file, program string) {
		add(name, proc.Binary(file, program, packages[name].Version), vfs.File("/usr/lib/systemd/system/"+unit+".service", 0o644,
			"[Unit]\nDescription="+unit+"\n\n[Service]\nType=notify\nExecStart="+file+"\n\n[Install]\nWantedBy=multi-user.target\n"))
	}

	for _, tool := range tools.All() {
		command(tool.Package, tool.Path)
	}
	for _, name := range builtinPrograms {
		command("coreutils", "/usr/bin/"+name)
	}
	for _, pair := range [][2]string{
		{"bash", "/usr/bin/bash"}, {"rpm", "/usr/bin/rpm"}, {"yum", "/usr/bin/yum"}, {"yum-utils", "/usr/bin/repoquery"}, {"docker", "/usr/bin/docker"},
		{"systemd", "/usr/bin/systemctl"}, {"systemd", "/usr/bin/journalctl"}, {"systemd", "/usr/bin/systemd-run"},
		{"yum-utils", "/usr/bin/yumdownloader"}, {"skopeo", "/usr/bin/skopeo"}, {"openssh-server", sshd.SFTPServerPath},
	} {
		command(pair[0], pair[1])
	}
	service("systemd", "systemd-journald", "/usr/lib/systemd/systemd-journald", "daemon")
	service("chrony", "chronyd", "/usr/sbin/chronyd", "daemon")
	service("NetworkManager", "NetworkManager", "/usr/sbin/NetworkManager", "daemon")
	service("tuned", "tuned", "/usr/sbin/tuned", "daemon")
	service("docker", "docker", "/usr/bin/dockerd", "dockerd")
	add("iptables-services", vfs.File("/usr/lib/systemd/system/iptables.service", 0o644,
		"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/grep -qx COMMIT /etc/sysconfig/iptables\n\n[Install]\nWantedBy=multi-user.target\n"))
	config("iptables-services", "/etc/sysconfig/iptables", "*filter\nCOMMIT\n")
	// needs-restarting goes by when these were installed. The lab notes that in a folder that a boot empties.
	packages["systemd"].PostInstall = func(p *proc.Process, installed int) {
		if installed > 1 {
			p.Run("touch", tools.RebootNeeded)
		}
	}
	config("yum", "/etc/yum.conf", "[main]\ncachedir=/var/cache/yum/$basearch/$releasever\nkeepcache=0\nexactarch=1\nobsoletes=1\ngpgcheck=1\nplugins=1\n")
	config("systemd", "/etc/systemd/journald.conf", "[Journal]\n#Storage=auto\n#Compress=yes\n#SyncIntervalSec=5m\n")
	config("tuned", "/etc/tuned/active_profile", "virtual-guest\n")
	config("docker", "/etc/sysconfig/docker", "OPTIONS='--selinux-enabled --signature-verification=false'\n")
	add("bash", vfs.Link("/usr/bin/sh", "bash"))
	add("systemd", vfs.Dir("/etc/systemd/system", 0o755))
	add("ca-certificates", vfs.Dir("/etc/pki/ca-trust/source/anchors", 0o755))
	add("NetworkManager", vfs.Dir("/etc/NetworkManager/dispatcher.d", 0o755))
	add("dnsmasq", vfs.Dir("/etc/dnsmasq.d", 0o755))
	add("docker", vfs.Dir("/etc/docker/certs.d", 0o755), vfs.Dir("/etc/containers/registries.d", 0o755), vfs.Dir("/var/lib/docker", 0o711))
	return packages
})
