package tools

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var systemTools = []Tool{
	coreutil("id", "u|user g|group n|name", 0, id),
	coreutil("whoami", "", 0, func(c *call) { c.println("root") }),
	coreutil("nproc", "", 0, func(c *call) { c.println(strconv.Itoa(c.p.Kernel.CPUs)) }),
	coreutil("uname", "s|kernel-name n|nodename r|kernel-release m|machine", 0, uname),
	coreutil("date", "u|utc", 0, date),
	{Path: "/usr/sbin/getenforce", Package: "libselinux-utils", run: func(c *call) { c.println("Enforcing") }},
	{Path: "/usr/sbin/selinuxenabled", Package: "libselinux-utils", run: func(*call) {}},
	{Path: "/usr/sbin/getsebool", Package: "libselinux-utils", options: "a", run: getsebool},
	{Path: "/usr/sbin/setsebool", Package: "policycoreutils", options: "P", minArgs: 1, run: setsebool},
	{Path: "/usr/bin/update-ca-trust", Package: "ca-certificates", run: updateTrust},
	{Path: "/usr/bin/needs-restarting", Package: "yum-utils", options: "r|reboothint", run: needsRestarting},
	{Path: "/usr/sbin/sysctl", Package: "procps-ng", options: "q|quiet p|load", minArgs: 1, run: sysctl},
	{Path: "/usr/bin/umount", Package: "util-linux", minArgs: 1, run: umount},
}

func id(c *call) {
	record := c.fs.Users().Find(append(c.Args, "root")[0])
	if record == nil {
		c.fail("no such user")
		return
	}
	group := append(c.fs.Groups().Find(record[3]), record[3])[0]
	switch {
	case !c.Has("u", "g"):
		c.printf("uid=%s(%s) gid=%s(%s) groups=%[3]s(%[4]s)\n", record[2], record[0], record[3], group)
	case c.Has("n"):
		c.println(map[string]string{"u": record[0], "g": group}[c.Last("u", "g")])
	default:
		c.println(map[string]string{"u": record[2], "g": record[3]}[c.Last("u", "g")])
	}
}

// KernelFile holds the running kernel's release.
const KernelFile = "/proc/sys/kernel/osrelease"

func uname(c *call) {
	var words []string
	release, _ := c.p.Kernel.FS.ReadFile(KernelFile) // every host has it
	for _, field := range [][2]string{{"s", "Linux"}, {"n", c.p.Kernel.Hostname}, {"r", strings.TrimSpace(string(release))}, {"m", "x86_64"}} {
		if c.Has(field[0]) || len(c.Given) == 0 && field[0] == "s" {
			words = append(words, field[1])
		}
	}
	c.println(strings.Join(words, " "))
}

// date shows the real time and the host's skew, in UTC.
func date(c *call) {
	now := time.Now().Add(time.Duration(c.p.Kernel.Skew.Load())).UTC()
	format, isFormat := strings.CutPrefix(append(c.Args, "+%a %b %e %T %Z %Y")[0], "+")
	if !isFormat {
		c.fail("the lab's clock cannot be set")
		return
	}
	layouts := map[string]string{"%Y": "2006", "%m": "01", "%d": "02", "%e": "_2", "%H": "15", "%M": "04", "%S": "05",
		"%F": time.DateOnly, "%T": time.TimeOnly, "%a": "Mon", "%b": "Jan", "%Z": "MST", "%z": "-0700", "%%": "%"}
	c.println(statDirective.ReplaceAllStringFunc(format, func(directive string) string {
		if directive == "%s" {
			return strconv.FormatInt(now.Unix(), 10)
		} else if layouts[directive] == "" {
			c.fail("the lab's date has no %s", directive)
		}
		return now.Format(layouts[directive])
	}))
}

func getsebool(c *call) {
	booleans, names := c.p.Kernel.SELinux.Booleans(), c.Args
	if c.Has("a") {
		names = slices.Sorted(maps.Keys(booleans))
	}
	for _, name := range names {
		if value, known := booleans[name]; known {
			c.println(name + " --> " + map[bool]string{true: "on", false: "off"}[value.Now])
		} else {
			c.status = c.p.Complain(255, "Error getting active value for %s", name)
		}
	}
}

func setsebool(c *call) {
	settings := c.Args
	if len(c.Args) == 2 && !strings.Contains(c.Args[0], "=") {
		settings = []string{c.Args[0] + "=" + c.Args[1]}
	}
	for _, setting := range settings {
		name, word, _ := strings.Cut(setting, "=")
		value, valid := map[string]bool{"1": true, "on": true, "true": true, "0": false, "off": false, "false": false}[word]
		switch {
		case !valid:
			c.fail("illegal value %s for boolean %s", word, name)
		case !c.p.Kernel.SELinux.SetBool(c.p.Actor(), name, value, c.Has("P")):
			c.status = c.p.Complain(255, "Boolean %s is not defined", name)
		}
	}
}

func updateTrust(c *call) {
	if len(c.Args) > 0 && !slices.Equal(c.Args, []string{"extract"}) {
		c.fail("the lab's update-ca-trust only extracts")
		return
	}
	var bundle strings.Builder
	for _, anchor := range c.fs.Glob("/etc/pki/ca-trust/source/anchors/*") {
		c.inputs([]string{anchor}, func(_, content string) { bundle.WriteString(content) })
	}
	c.ok(c.fs.Put(vfs.File(trustBundle, 0o444, bundle.String())), "%s", trustBundle)
}

const trustBundle = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"

// umount only takes the mount off the kernel's list.
func umount(c *call) {
	const table = "/proc/mounts"
	for _, point := range c.Args {
		content, _ := c.fs.ReadFile(table) // without it, nothing is mounted
		mounts := slices.Collect(strings.Lines(string(content)))
		if i := slices.IndexFunc(mounts, func(line string) bool { return strings.Contains(line, " "+point+" ") }); i >= 0 {
			c.ok(c.fs.WriteFile(table, []byte(strings.Join(slices.Delete(mounts, i, i+1), "")), 0o644), "%s", point)
		} else {
			c.fail("%s: not mounted", point)
		}
	}
}

// RebootNeeded exists once a core package has been updated since the boot.
const RebootNeeded = "/run/core-updated"

func needsRestarting(c *call) {
	switch {
	case !c.Has("r"):
		c.fail("the lab's needs-restarting only tells whether a reboot is needed")
	case c.fs.Exists(RebootNeeded):
		c.println("Reboot is required to ensure that your system benefits from these updates.")
		c.status = 1
	default:
		c.println("Reboot is probably not necessary.")
	}
}

// sysctl only loads files.
func sysctl(c *call) {
	c.inputs(c.Args, func(_, content string) {
		for _, line := range lines(content) {
			if key, value, found := strings.Cut(line, "="); found {
				file := "/proc/sys/" + strings.ReplaceAll(strings.TrimSpace(key), ".", "/")
				c.ok(c.fs.Put(vfs.File(file, 0o644, strings.TrimSpace(value)+"\n")), "%s", file)
			}
		}
	})
}
