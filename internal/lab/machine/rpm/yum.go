package rpm

import (
	"bufio"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/lab/machine/getopt"
	"github.com/okdup/okdup/internal/lab/machine/proc"
	"github.com/okdup/okdup/internal/lab/machine/vfs"
)

const (
	cacheDir    = "/var/cache/yum/x86_64/7"
	repoOptions = " q|quiet C|cacheonly enablerepo= disablerepo= setopt= disableexcludes= x|exclude= "
)

// The nominal time for each package.
const (
	downloadTime = 3 * time.Second
	packageTime  = 15 * time.Second
)

// yumRun is one run of yum.
type yumRun struct {
	*Database
	*solver
	p       *proc.Process
	options *getopt.Options
	repos   *repositories
	names   []string
	// gathering puts a transaction off, in yum shell.
	gathering bool
}

func (d *Database) yum(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], repoOptions+"y|assumeyes assumeno downloadonly downloaddir= showduplicates nogpgcheck noplugins disableplugin= d|debuglevel= e|errorlevel= color=")
	if err != nil {
		return p.Complain(1, "Command line error: %v", err)
	}
	if len(o.Args) == 0 {
		return p.Complain(1, "You need to give some command")
	}
	y := &yumRun{Database: d, p: p, options: o, names: o.Args[1:]}
	verb := o.Args[0]
	run, known := y.verbs()[verb]
	if !known {
		return p.Complain(1, "No such command: %s. Please use /usr/bin/yum --help", verb)
	}
	if len(y.names) == 0 && slices.Contains([]string{"install", "localinstall", "reinstall", "downgrade", "remove", "erase", "clean"}, verb) {
		return p.Complain(1, "Error: Need to pass a list of pkgs to %s", verb)
	}
	d.transaction.Lock()
	defer d.transaction.Unlock()
	if y.repos, err = readRepositories(p.FS, o); err != nil {
		return p.Complain(1, "Error: %v", err)
	}
	var available []*Package
	if offline := verb == "remove" || verb == "erase" || verb == "clean" || (verb == "list" && slices.Index(y.names, "installed") == 0); !offline {
		if available, err = y.repos.available(d.mirror, p.Stderr, o); err != nil {
			return p.Complain(1, "%v", err)
		}
	}
	y.solver = newSolver(d.snapshot(), available)
	return run()
}

func (y *yumRun) verbs() map[string]func() int {
	return map[string]func() int{
		"install": y.install, "localinstall": y.install, "reinstall": y.reinstall, "update": y.update, "upgrade": y.update,
		"downgrade": y.downgrade, "remove": y.remove, "erase": y.remove, "shell": y.shell,
		"makecache": y.makeCache, "clean": y.clean, "list": y.list, "repolist": y.repoList, "check-update": y.checkUpdate,
	}
}

// say prints what -q hides, which includes "No package ... available".
func (y *yumRun) say(format string, args ...any) {
	if !y.options.Has("q") {
		y.p.Printf(format+"\n", args...)
	}
}

// candidates returns the newest match of each name, or failing that a provider.
func (y *yumRun) candidates(pattern string) []*Package {
	matches := set{}
	for _, p := range y.available {
		if p.matches(pattern) {
			matches[p.Name] = p
		}
	}
	if provider := y.newest(func(p *Package) bool { return p.satisfies(pattern) }); len(matches) == 0 && provider != nil {
		return []*Package{provider}
	}
	return matches.sorted()
}

func (y *yumRun) installedMatches(patterns ...string) []*Package {
	return slices.DeleteFunc(y.before.sorted(), func(p *Package) bool { return !p.matches(patterns...) })
}

// missing handles a name that matches nothing. By default yum 3 carries on without it.
func (y *yumRun) missing(name, setting string) (fatal bool) {
	y.say("No package %s available.", name)
	if fatal = !y.repos.main.on(setting, true); fatal {
		y.p.Complain(1, "Error: Not tolerating missing names on install, stopping.")
	}
	return fatal
}

func (y *yumRun) install() int {
	found := false
	for _, name := range y.names {
		candidates, isFile := y.local(name)
		if isFile && len(candidates) > 0 && !y.acceptable(candidates[0]) {
			y.say("%s: does not update installed package.", name)
			continue
		} else if !isFile {
			candidates = y.candidates(name)
		}
		if len(candidates) == 0 {
			candidates = y.installedMatches(name)
		}
		if len(candidates) == 0 && y.missing(name, "skip_missing_names_on_install") {
			return 1
		}
		for _, p := range candidates {
			found = true
			if replacement := y.newest(func(q *Package) bool { return q.obsoletes(p) }); replacement != nil && y.before[p.Name] == nil {
				y.say("Package %s is obsoleted by %s, trying to install %s instead", p.Name, replacement.Name, replacement)
				p = replacement
			}
			if y.acceptable(p) {
				y.add(p)
			} else if old := y.before[p.Name]; old != nil {
				y.say("Package %s already installed and latest version", old)
			}
		}
	}
	if !found {
		return y.p.Complain(1, "Error: Nothing to do")
	}
	return y.commit("Nothing to do")
}

func (y *yumRun) update() int {
	if len(y.names) == 0 {
		y.names = []string{"*"}
	}
	for _, name := range y.names {
		candidates := y.candidates(name)
		if len(candidates)+len(y.installedMatches(name)) == 0 && y.missing(name, "skip_missing_names_on_update") {
			return 1
		}
		for _, old := range y.before.sorted() {
			if p := y.successor(old, func(p *Package) bool { return p.matches(name) || name == old.Name }); p != nil && (p.Name == old.Name || old.matches(name)) {
				y.add(p)
			}
		}
	}
	return y.commit("No packages marked for update")
}

// replace marks, for each installed package that is named, the newest version that compares to it as order says.
func (y *yumRun) replace(order int) (found bool) {
	for _, name := range y.names {
		pool, isFile := y.local(name)
		if !isFile {
			pool = slices.DeleteFunc(slices.Clone(y.available), func(p *Package) bool { return !p.matches(name) })
		}
		for _, p := range pool {
			if old := y.before[p.Name]; old != nil && p.compare(old) == order {
				chosen := p.another()
				if repo, fetched := y.repos.origin[p]; fetched {
					y.repos.origin[chosen] = repo
				}
				y.add(chosen)
				found = true
			}
		}
	}
	return found
}

func (y *yumRun) downgrade() int {
	y.replace(-1)
	return y.commit("Nothing to do")
}

func (y *yumRun) reinstall() int {
	if !y.replace(0) {
		return y.p.Complain(1, "Error: Nothing to do")
	}
	return y.commit("Nothing to do")
}

func (y *yumRun) remove() int {
	y.removing = true
	for _, name := range y.names {
		matches := y.installedMatches(name)
		if len(matches) == 0 {
			y.p.Complain(0, "No Match for argument: %s", name)
		}
		for _, p := range matches {
			delete(y.after, p.Name)
		}
	}
	return y.commit("No Packages marked for removal")
}

func (y *yumRun) cached(p *Package) string {
	return cacheDir + "/" + y.repos.origin[p].id + "/packages"
}

func (y *yumRun) commit(ifEmpty string) int {
	if y.gathering {
		return 0
	}
	if err := y.solve(); err != nil {
		return y.p.Complain(1, "Error: %v", err)
	}
	install, remove := y.changes()
	if len(install)+len(remove) == 0 {
		y.say("%s", ifEmpty)
		return 0
	}
	for _, p := range remove {
		if p.Name == "yum" || p.Name == "systemd" {
			return y.p.Complain(1, "Error: Trying to remove %q, which is protected", p.Name)
		}
	}
	y.preview(install, remove)
	if y.options.Has("downloadonly") {
		return y.download(install)
	}
	if !y.confirmed() {
		return y.p.Complain(1, "Exiting on user command")
	}
	for _, p := range install {
		if err := y.repos.checkSignature(y.p.FS, p); err != nil && !y.options.Has("nogpgcheck") {
			return y.p.Complain(1, "%v", err)
		}
	}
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
		_ = y.p.FS.Remove(packageFile(y.cached(p), p).Path) // there only after --downloadonly
	}
	y.say("Complete!")
	return 0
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

func (y *yumRun) confirmed() bool {
	if y.options.Has("y", "assumeno") || y.repos.main.on("assumeyes", false) {
		return !y.options.Has("assumeno")
	}
	y.p.Printf("Is this ok [y/d/N]: ")
	answer, _ := bufio.NewReader(y.p.Stdin).ReadString('\n')
	return strings.HasPrefix(strings.ToLower(answer), "y")
}

func (y *yumRun) download(packages []*Package) int {
	if !y.p.Work(time.Duration(len(packages)) * downloadTime) {
		return y.p.Complain(1, "Exiting on user cancel")
	}
	for _, p := range packages {
		if err := y.p.FS.Put(packageFile(y.options.Or("downloaddir", y.cached(p)), p)); err != nil {
			return y.p.Complain(1, "Error downloading packages: %v", err)
		}
	}
	y.say(`exiting because "Download Only" specified`)
	return 0
}

func (y *yumRun) makeCache() int {
	for _, repo := range y.repos.enabled {
		if err := y.p.FS.Put(vfs.File(cacheDir+"/"+repo.id+"/repomd.xml", 0o644, repo.values["baseurl"])); err != nil {
			return y.p.Complain(1, "Error: %v", err)
		}
	}
	y.say("Metadata Cache Created")
	return 0
}

func (y *yumRun) clean() int {
	for _, kind := range y.names {
		file, known := map[string]string{"all": ".", "packages": "packages", "metadata": "repomd.xml", "expire-cache": "cachecookie", "dbcache": "gen"}[kind]
		if !known {
			return y.p.Complain(1, "Error: invalid clean argument: '%s'", kind)
		}
		for _, repo := range y.repos.enabled {
			if err := y.p.FS.RemoveAll(strings.TrimSuffix(cacheDir+"/"+repo.id+"/"+file, "/.")); err != nil {
				return y.p.Complain(1, "Error: %v", err)
			}
		}
	}
	return 0
}
