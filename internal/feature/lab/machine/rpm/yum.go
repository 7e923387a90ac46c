package rpm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const repoOptions = " q|quiet C|cacheonly enablerepo= disablerepo= setopt= disableexcludes= x|exclude= d|debuglevel= color= "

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
	o, err := getopt.Parse(p.Args[1:], repoOptions+"y|assumeyes assumeno downloadonly downloaddir= showduplicates nogpgcheck noplugins disableplugin= e|errorlevel=")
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
		if available, err = y.repos.available(p, d.mirror, o); err != nil {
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

// say prints what -q and a low debuglevel hide, which includes "No package ... available".
func (y *yumRun) say(format string, args ...any) {
	level := cmp.Or(y.options.Value("d"), y.repos.main.values["debuglevel"])
	if !y.options.Has("q") && level != "0" {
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

// makeCache has nothing left to do: reading the repositories has cached their indexes.
func (y *yumRun) makeCache() int {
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
			if err := y.p.FS.RemoveAll(strings.TrimSuffix(y.repos.cache(repo)+"/"+file, "/.")); err != nil {
				return y.p.Complain(1, "Error: %v", err)
			}
		}
	}
	return 0
}
