package rpm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var queryTag = regexp.MustCompile(`%(-?\d*)\{([^}]*)\}`)

func formatQuery(format string, p *Package, noEpoch string) (text string, err error) {
	tags := map[string]string{"name": p.Name, "version": p.Version, "release": p.Release, "arch": p.arch(), "evr": p.evr(),
		"epoch": noEpoch, "epochnum": strconv.Itoa(p.Epoch), "nvra": p.String(), "nvr": p.Name + "-" + p.Version + "-" + p.Release}
	if p.Epoch != 0 {
		tags["epoch"] = tags["epochnum"]
	}
	text = queryTag.ReplaceAllStringFunc(strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(format), func(tag string) string {
		parts := queryTag.FindStringSubmatch(tag)
		value, known := tags[strings.ToLower(parts[2])]
		if !known {
			err = fmt.Errorf("incorrect format: unknown tag: %q", parts[2])
		}
		return fmt.Sprintf("%"+parts[1]+"s", value)
	})
	return text, err
}

func (d *Database) rpm(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "q|query a|all f|file l|list c|configfiles R|requires qf|queryformat= quiet whatprovides version p|package "+
		"i|install U|upgrade e|erase v|verbose h|hash oldpackage replacepkgs replacefiles force nodeps test nosignature K|checksig")
	switch {
	case err != nil:
		return p.Fail(1, "%v", err)
	case o.Has("version"):
		p.Println("RPM version 4.11.3")
		return 0
	case o.Has("K"):
		return d.checkFiles(p, o.Args)
	case !o.Has("q") && o.Has("i", "U", "e"):
		return d.transact(p, o)
	case o.Has("i", "U", "e"):
		return p.Fail(1, "the lab's rpm takes only one major mode, and has no -qi")
	case !o.Has("q"):
		return p.Fail(1, "no operation given")
	case len(o.Args) == 0 && !o.Has("a"):
		return p.Fail(1, "no arguments given for query")
	case len(o.Args) == 0:
		o.Args = []string{"*"}
	case o.Has("p"):
		o.Args = expand(p.FS, o.Args)
	}
	var out strings.Builder
	misses := 0
	for _, arg := range o.Args {
		found, complaint := d.query(p, o, arg)
		if len(found) == 0 && !o.Has("a") {
			misses++
			out.WriteString(complaint + "\n") // rpm prints this to standard output
		}
		for _, pkg := range found {
			text, err := describe(o, pkg)
			if err != nil {
				return p.Complain(1, "error: %v", err)
			}
			out.WriteString(text)
		}
	}
	if !o.Has("quiet") {
		p.Printf("%s", out.String())
	}
	return min(misses, 254)
}

// expand keeps a trap of rpm 4.11: a pattern that matches no file is dropped without a word.
func expand(disk *vfs.FS, args []string) (files []string) {
	for _, arg := range args {
		if strings.ContainsAny(arg, "*?[") {
			files = append(files, disk.Glob(arg)...)
		} else {
			files = append(files, arg)
		}
	}
	return files
}

func (d *Database) query(p *proc.Process, o *getopt.Options, arg string) (found []*Package, complaint string) {
	wanted, complaint := func(pkg *Package) bool { return slices.Contains(pkg.spellings(), arg) }, "package %s is not installed"
	switch {
	case o.Has("p"):
		pkg, err := d.readFile(p.FS, arg)
		if err != nil {
			return nil, "error: " + err.Error()
		}
		return []*Package{pkg}, ""
	case o.Has("a"):
		wanted = func(pkg *Package) bool { return matchAny([]string{arg}, pkg.Name) }
	case o.Has("f"):
		resolved, _ := p.FS.RealPath(arg)
		wanted, complaint = func(pkg *Package) bool { return pkg.file(arg) != nil || pkg.file(resolved) != nil }, "file %s is not owned by any package"
		if !p.FS.Exists(arg) {
			complaint = "error: file %s: No such file or directory"
		}
	case o.Has("whatprovides"):
		wanted, complaint = func(pkg *Package) bool { return pkg.satisfies(arg) }, "no package provides %s"
	}
	return slices.DeleteFunc(d.All(), func(pkg *Package) bool { return !wanted(pkg) }), fmt.Sprintf(complaint, arg)
}

func describe(o *getopt.Options, pkg *Package) (string, error) {
	var lines []string
	switch o.Last("l", "c", "R") {
	case "l":
		for _, entry := range pkg.Files {
			lines = append(lines, entry.Path)
		}
	case "c":
		lines = pkg.Config
	case "R":
		lines = pkg.Requires
	default:
		return formatQuery(o.Or("qf", `%{nvra}\n`), pkg, "(none)")
	}
	return strings.Join(append(slices.Clip(lines), ""), "\n"), nil
}

// offered narrows the available packages to the patterns, and to each one's newest version unless all are wanted.
func offered(available []*Package, patterns []string, allVersions bool) []*Package {
	var shown []*Package
	for _, p := range available {
		if !p.matches(patterns...) {
			continue
		}
		if last := len(shown) - 1; !allVersions && last >= 0 && shown[last].Name == p.Name {
			shown = shown[:last]
		}
		shown = append(shown, p)
	}
	return shown
}

func (d *Database) repoquery(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], repoOptions+"plugins show-duplicates|showduplicates qf|queryformat=")
	if err != nil {
		return p.Fail(2, "error: %v", err)
	}
	repos, err := readRepositories(p.FS, o)
	if err != nil {
		return p.Complain(1, "%v", err)
	}
	available, err := repos.available(p, d.mirror, o)
	if err != nil {
		return p.Complain(1, "%v", err)
	}
	for _, pkg := range offered(available, o.Args, o.Has("show-duplicates")) {
		text, err := formatQuery(o.Or("qf", "%{name}-%{epoch}:%{version}-%{release}.%{arch}"), pkg, "0")
		if err != nil {
			return p.Complain(1, "%v", err)
		}
		p.Println(text)
	}
	return 0
}

func (y *yumRun) table(heading string, packages []*Package) int {
	if len(packages) > 0 {
		y.p.Println(heading)
	}
	for _, p := range packages {
		source := y.repos.origin[p].id
		if heading == "Installed Packages" {
			source = "installed"
		}
		y.p.Printf("%-39s %-27s %s\n", p.Name+"."+p.arch(), p.evr(), source)
	}
	return len(packages)
}

func (y *yumRun) list() int {
	scope, patterns := "all", y.names
	if len(patterns) > 0 && slices.Contains([]string{"all", "installed", "available"}, patterns[0]) {
		scope, patterns = patterns[0], patterns[1:]
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	rows := 0
	if scope != "available" {
		rows += y.table("Installed Packages", y.installedMatches(patterns...))
	}
	allVersions := y.options.Has("showduplicates")
	rows += y.table("Available Packages", slices.DeleteFunc(offered(y.available, patterns, allVersions), func(p *Package) bool {
		return !allVersions && !y.acceptable(p)
	}))
	if rows == 0 {
		return y.p.Complain(1, "Error: No matching Packages to list")
	}
	return 0
}

func (y *yumRun) checkUpdate() int {
	if len(y.names) == 0 {
		y.names = []string{"*"}
	}
	updates := slices.DeleteFunc(offered(y.available, y.names, false), func(p *Package) bool { return y.before[p.Name] == nil || !y.acceptable(p) })
	if y.table("", updates) > 0 {
		return 100
	}
	return 0
}

func (y *yumRun) repoList() int {
	y.p.Printf("%-39s %s\n", "repo id", "repo name")
	for _, repo := range y.repos.enabled {
		y.p.Printf("%-39s %s\n", repo.id, repo.values["name"])
	}
	return 0
}
