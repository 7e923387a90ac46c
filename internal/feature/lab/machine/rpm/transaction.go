package rpm

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// The nominal time for each package.
const (
	downloadTime = 3 * time.Second
	packageTime  = 15 * time.Second
)

// commit takes a request through yum 3's stages: resolve, ask, download, check signatures, test, run.
func (y *yumRun) commit(ifEmpty string) int {
	if y.gathering {
		return 0
	}
	if err := y.resolve(); err != nil {
		return y.p.Complain(1, "Error: %v", err)
	}
	install, remove := y.changes()
	if len(install)+len(remove) == 0 {
		y.say("%s", ifEmpty)
		return 0
	}
	protected := append([]string{"yum", "systemd"}, y.repos.main.list("protected_packages")...)
	for _, p := range remove {
		if slices.Contains(protected, p.Name) {
			return y.p.Complain(1, "Error: Trying to remove %q, which is protected", p.Name)
		}
	}
	y.preview(install, remove)
	if !y.confirmed() {
		y.saveTransaction()
		return y.p.Complain(1, "Exiting on user command")
	}
	if status := y.download(install); status != 0 {
		return status
	}
	if y.options.Has("downloadonly") {
		y.saveTransaction()
		y.say(`exiting because "Download Only" specified`)
		return 0
	}
	for _, p := range install {
		if err := y.repos.checkSignature(y.p.FS, p); err != nil && !y.options.Has("nogpgcheck") {
			return y.p.Complain(1, "%v", err)
		}
	}
	if conflicts := y.fileConflicts(); len(conflicts) > 0 {
		return y.p.Complain(1, "Transaction check error:\n  %s", strings.Join(conflicts, "\n  "))
	}
	if slices.Contains(y.repos.main.list("tsflags"), "test") {
		y.say("Complete!")
		return 0
	}
	return y.run(install, remove)
}

// resolve solves the request, as yum.conf has it done.
func (y *yumRun) resolve() error {
	requested := maps.Clone(y.after)
	err := y.solve()
	switch main := y.repos.main; {
	case err != nil && main.on("skip_broken", false):
		y.say("Packages skipped because of dependency problems")
		y.after = maps.Clone(y.before)
		return nil
	case y.removing && main.on("remove_leaf_only", false) && len(y.after) < len(requested):
		y.after = maps.Clone(y.before)
	case main.on("clean_requirements_on_remove", false):
		y.removeLeftovers()
	}
	return err
}

// removeLeftovers drops what came as a dependency, and is needed before the transaction but not after it.
func (y *yumRun) removeLeftovers() {
	for _, p := range y.before.sorted() {
		if y.isDependency(p.Name) && y.before.needs(p) && !y.after.needs(p) {
			delete(y.after, p.Name)
		}
	}
}

// preview is the table that yum shows before it asks.
func (y *yumRun) preview(install, remove []*Package) {
	section := func(heading string, packages []*Package, belongs func(*Package) bool) {
		for i, p := range slices.DeleteFunc(slices.Clone(packages), func(p *Package) bool { return !belongs(p) }) {
			if i == 0 {
				y.say("%s:", heading)
			}
			y.say(" %-24s %-8s %-16s %-28s 1 M", p.Name, cmp.Or(p.Arch, "x86_64"), p.Version+"-"+p.Release, cmp.Or(y.repos.origin[p].id, "installed"))
		}
	}
	y.say("Dependencies Resolved\n")
	section("Installing", install, func(p *Package) bool { return y.before[p.Name] == nil })
	section("Updating", install, func(p *Package) bool { return y.before[p.Name] != nil })
	section("Removing", remove, func(*Package) bool { return true })
}

// confirmed lets assumeno win over -y, also when it comes from yum.conf.
func (y *yumRun) confirmed() bool {
	if y.options.Has("assumeno") || y.repos.main.on("assumeno", false) {
		return false
	}
	if y.options.Has("y", "downloadonly") || y.repos.main.on("assumeyes", false) {
		return true
	}
	y.p.Printf("Is this ok [y/d/N]: ")
	answer, _ := bufio.NewReader(y.p.Stdin).ReadString('\n')
	return strings.HasPrefix(strings.ToLower(answer), "y")
}

// saveTransaction leaves the file that a transaction which was not run leaves.
func (y *yumRun) saveTransaction() {
	if y.repos.main.on("autosavets", true) {
		_ = y.p.FS.Put(vfs.File("/tmp/yum_save_tx."+rand.Text()[:6]+".yumtx", 0o600, "")) // yum goes on without it
	}
}

func (y *yumRun) download(packages []*Package) int {
	for _, p := range packages {
		if !y.p.FS.Exists(y.repos.cached(p).Path) && !y.p.Work(downloadTime) {
			return y.p.Complain(1, "Exiting on user cancel")
		}
		if err := y.repos.fetchPackage(y.p.FS, p, y.options.Value("downloaddir")); err != nil {
			return y.p.Complain(1, "Error downloading packages:\n  %v", err)
		}
	}
	return 0
}

func (y *yumRun) run(install, remove []*Package) int {
	for _, p := range install {
		y.say("  %-10s : %s", map[bool]string{true: "Installing", false: "Updating"}[y.before[p.Name] == nil], p)
	}
	for _, p := range remove {
		y.say("  Erasing    : %s", p)
	}
	if !y.p.Work(time.Duration(len(install)+len(remove)) * packageTime) {
		return y.p.Complain(1, "Exiting on user cancel")
	}
	if err := y.apply(y.p, install, remove); err != nil {
		return y.p.Complain(1, "Error unpacking rpm package: %v", err)
	}
	for _, p := range install {
		if !y.repos.keepsCache(y.repos.origin[p]) {
			_ = y.p.FS.Remove(y.repos.cached(p).Path) // a local file was never there
		}
	}
	y.say("Complete!")
	return 0
}
