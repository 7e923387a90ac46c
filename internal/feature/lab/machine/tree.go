package machine

import (
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/tools"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// skeleton is the tree that a host and a container have in common.
func skeleton() (entries []vfs.Entry) {
	for dir := range strings.FieldsSeq("/etc /home /opt /proc /run /sys /usr/bin /usr/sbin /usr/lib /usr/local/bin /usr/local/sbin /var/lib /var/log") {
		entries = append(entries, vfs.Dir(dir, 0o755))
	}
	return append(entries,
		vfs.Dir("/root", 0o550), vfs.Dir("/tmp", fs.ModeSticky|0o777), vfs.Dir("/var/tmp", fs.ModeSticky|0o777),
		vfs.Link("/bin", "usr/bin"), vfs.Link("/sbin", "usr/sbin"), vfs.Link("/lib", "usr/lib"), vfs.Link("/var/run", "../run"),
		vfs.Entry{Path: "/dev/null", Mode: fs.ModeDevice | fs.ModeCharDevice | 0o666},
		vfs.File("/etc/passwd", 0o644, "root:x:0:0:root:/root:/bin/bash\nnobody:x:99:99:Nobody:/:/sbin/nologin\n"),
		vfs.File("/etc/group", 0o644, "root:x:0:\nnobody:x:99:\n"),
	)
}

// imageFiles is the base layer of every image.
var imageFiles = sync.OnceValue(func() []vfs.Entry {
	entries := skeleton()
	for name := range strings.FieldsSeq("bash coreutils grep sed findutils diffutils procps-ng hostname tar gzip curl iproute socat ca-certificates systemd util-linux") {
		entries = append(entries, Stock(name).Files...)
	}
	return entries
})

// hostFiles are those that the installer, the kernel and the first daemons leave.
func hostFiles(config Config) []vfs.Entry {
	id, name, repository := "centos", "CentOS Linux", "CentOS-Base.repo"
	if config.RHEL {
		id, name, repository = "rhel", "Red Hat Enterprise Linux Server", "rhel-7-server.repo"
	}
	return []vfs.Entry{
		vfs.File("/etc/hostname", 0o644, config.Name+"\n"),
		vfs.File("/etc/hosts", 0o644, "127.0.0.1 localhost localhost.localdomain\n::1 localhost localhost.localdomain\n"),
		vfs.File("/etc/resolv.conf", 0o644, "nameserver 192.0.2.53\n"),
		vfs.File("/etc/os-release", 0o644, fmt.Sprintf("NAME=%q\nID=%q\nVERSION_ID=\"7\"\n", name, id)),
		vfs.File("/etc/redhat-release", 0o644, name+" release 7.5\n"),
		vfs.File("/etc/profile", 0o644, "for i in /etc/profile.d/*.sh; do\n  if [ -r \"$i\" ]; then . \"$i\"; fi\ndone\nunset i\n"),
		vfs.File("/etc/selinux/config", 0o644, "SELINUX=enforcing\nSELINUXTYPE=targeted\n"),
		vfs.File("/etc/yum.repos.d/"+repository, 0o644, "[base]\nname="+name+" 7\nbaseurl="+BaseURL+"\ngpgcheck=0\n"),
		vfs.File("/usr/share/zoneinfo/UTC", 0o644, "TZif2"), vfs.Link("/etc/localtime", "../usr/share/zoneinfo/UTC"),
		vfs.File("/proc/meminfo", 0o444, fmt.Sprintf("MemTotal:       %d kB\nSwapTotal:             0 kB\n", config.MemoryMB<<10)),
		vfs.File("/proc/cpuinfo", 0o444, cpuInfo(config.CPUs)),
		vfs.File(tools.KernelFile, 0o444, "3.10.0-862.31.1.el7.x86_64\n"),
		vfs.File("/proc/swaps", 0o444, "Filename\t\t\t\tType\t\tSize\tUsed\tPriority\n"),
		vfs.File(tools.MTUFile, 0o644, fmt.Sprintln(config.MTU)),
		vfs.Dir("/etc/sysconfig", 0o755), vfs.Dir("/etc/profile.d", 0o755),
		vfs.Dir("/etc/sysctl.d", 0o755), vfs.Dir("/etc/tmpfiles.d", 0o755), vfs.Dir("/usr/lib/modules", 0o755),
	}
}

// cpuInfo is that of a virtual machine with a socket for each processor.
func cpuInfo(processors int) string {
	var text strings.Builder
	for i := range processors {
		fmt.Fprintf(&text, "processor\t: %d\nphysical id\t: %[1]d\nsiblings\t: 1\ncore id\t\t: 0\ncpu cores\t: 1\n\n", i)
	}
	return text.String()
}
