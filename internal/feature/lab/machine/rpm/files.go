package rpm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// An .rpm file holds the format's magic number and the package's name, which the mirror can always look up.
const fileMagic = "\xed\xab\xee\xdb"

func packageFile(dir string, p *Package) vfs.Entry {
	return vfs.File(vfs.Join(dir, p.String()+".rpm"), 0o644, fileMagic+p.String()+"\n")
}

func (d *Database) readFile(disk *vfs.FS, name string) (*Package, error) {
	content, err := disk.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("open of %s failed: %s", name, vfs.Reason(err))
	}
	known := d.mirror.lookUp(string(content))
	if known == nil {
		return nil, fmt.Errorf("%s: not an rpm package", name)
	}
	return known.another(), nil
}

// another is the same package as one that a transaction can tell from the installed one.
func (p *Package) another() *Package {
	same := *p
	return &same
}

// yumdownloader fetches packages whether or not they are installed. It fails only if it finds none.
func (d *Database) yumdownloader(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], repoOptions+"destdir= y|assumeyes")
	if err != nil {
		return p.Complain(1, "Command line error: %v", err)
	}
	repos, err := readRepositories(p.FS, o)
	if err != nil {
		return p.Complain(1, "%v", err)
	}
	available, err := repos.available(p, d.mirror, o)
	if err != nil {
		return p.Complain(1, "%v", err)
	}
	var files []vfs.Entry
	for _, name := range o.Args {
		found := offered(available, []string{name}, false)
		if len(found) == 0 {
			p.Complain(0, "No Match for argument %s", name)
		}
		for _, pkg := range found {
			files = append(files, packageFile(o.Or("destdir", "."), pkg))
		}
	}
	if len(files) == 0 {
		return p.Complain(1, "Nothing to download")
	} else if err := p.FS.Put(files...); err != nil {
		return p.Complain(1, "%v", err)
	}
	return 0
}

// checkFiles is rpm -K, which reads each file to its end.
func (d *Database) checkFiles(p *proc.Process, names []string) (failures int) {
	for _, name := range names {
		if _, err := d.readFile(p.FS, name); err != nil {
			failures += p.Complain(1, "error: %v", err)
		} else {
			p.Printf("%s: sha1 md5 OK\n", name)
		}
	}
	return failures
}

// transact is rpm -i, -U and -e, which check dependencies but fetch nothing.
func (d *Database) transact(p *proc.Process, o *getopt.Options) int {
	d.transaction.Lock()
	defer d.transaction.Unlock()
	s, failures := newSolver(d.snapshot(), nil), 0
	for _, arg := range o.Args {
		if err := d.mark(s, p, o, arg); err != nil {
			failures += p.Complain(1, "error: %v", err)
		}
	}
	if failures > 0 || len(o.Args) == 0 {
		return min(max(failures, 1), 254)
	}
	if broken := s.broken(); len(broken) > 0 && !o.Has("nodeps") {
		p.Complain(1, "error: Failed dependencies:")
		for _, b := range broken {
			p.Complain(1, "\t%s is needed by %s%s", b.need, map[bool]string{true: "(installed) "}[s.before[b.needy.Name] == b.needy], b.needy)
		}
		return 1
	}
	if conflicts := s.fileConflicts(); len(conflicts) > 0 && !o.Has("replacefiles", "force") {
		return p.Complain(1, "\t%s", strings.Join(conflicts, "\n\t"))
	}
	err := s.conflict()
	if install, remove := s.changes(); err == nil && !o.Has("test") {
		err = d.apply(p, install, remove)
	}
	if err != nil {
		return p.Complain(1, "error: %v", err)
	}
	return 0
}

func (d *Database) mark(s *solver, p *proc.Process, o *getopt.Options, arg string) error {
	if o.Has("e") {
		installed := s.before.sorted()
		i := slices.IndexFunc(installed, func(pkg *Package) bool { return slices.Contains(pkg.spellings(), arg) })
		if i < 0 {
			return fmt.Errorf("package %s is not installed", arg)
		}
		delete(s.after, installed[i].Name)
		return nil
	}
	pkg, err := d.readFile(p.FS, arg)
	if err != nil {
		return err
	}
	switch old := s.before[pkg.Name]; {
	case old == nil:
	case pkg.compare(old) == 0 && !o.Has("replacepkgs", "force"):
		return fmt.Errorf("package %s is already installed", old)
	case pkg.compare(old) < 0 && !o.Has("oldpackage", "force"):
		return fmt.Errorf("package %s (which is newer than %s) is already installed", old, pkg)
	case pkg.compare(old) != 0 && !o.Has("U"):
		return fmt.Errorf("files from install of %s conflict with files from package %s", pkg, old)
	}
	s.add(pkg)
	return nil
}

// local reads an argument that names a file. Like yum, it passes over one that it cannot open.
func (y *yumRun) local(name string) (packages []*Package, isFile bool) {
	if !strings.HasSuffix(name, ".rpm") {
		return nil, false
	}
	pkg, err := y.readFile(y.p.FS, name)
	if err != nil {
		y.p.Complain(0, "Cannot open: %s. Skipping.", name)
		return nil, true
	}
	return []*Package{pkg}, true
}
