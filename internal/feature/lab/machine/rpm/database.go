package rpm

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Database is a host's installed packages.
type Database struct {
	kernel *proc.Kernel
	mirror *Mirror

	transaction sync.Mutex // yum's lock

	mu        sync.Mutex
	installed set
	// dependencies names the packages that came only because another required them.
	dependencies []string
	vetoes       []func(install []*Package) error
}

// set holds at most one version of each package.
type set map[string]*Package

func (s set) sorted() []*Package {
	return slices.SortedFunc(maps.Values(s), func(a, b *Package) int { return cmp.Compare(a.Name, b.Name) })
}

func (s set) satisfies(dependency string) bool {
	for _, p := range s {
		if p.satisfies(dependency) {
			return true
		}
	}
	return false
}

// needs reports whether a package of the set requires p.
func (s set) needs(p *Package) bool {
	for _, other := range s {
		if slices.ContainsFunc(other.Requires, p.satisfies) {
			return true
		}
	}
	return false
}

// New returns an empty database and registers its commands with the kernel.
func New(kernel *proc.Kernel, mirror *Mirror) *Database {
	d := &Database{kernel: kernel, mirror: mirror, installed: set{}}
	kernel.Register("rpm", d.rpm)
	kernel.Register("yum", d.yum)
	kernel.Register("repoquery", d.repoquery)
	kernel.Register("yumdownloader", d.yumdownloader)
	return d
}

func (d *Database) snapshot() set {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.installed)
}

// Get returns an installed package, or nil.
func (d *Database) Get(name string) *Package {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.installed[name]
}

// All lists the installed packages by name.
func (d *Database) All() []*Package { return d.snapshot().sorted() }

func (d *Database) isDependency(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.dependencies, name)
}

// withDependencies puts before the packages those that they require by a bare name, and that the host lacks.
func (d *Database) withDependencies(packages []*Package) []*Package {
	present := d.snapshot()
	for _, p := range packages {
		present[p.Name] = p
	}
	var added []*Package
	for _, p := range packages {
		for _, need := range p.Requires {
			if present[need] != nil {
				continue
			}
			if dependency := d.mirror.newest(need); dependency != nil {
				present[need] = dependency
				added = append(added, dependency)
			}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range added {
		d.dependencies = append(d.dependencies, p.Name)
	}
	return append(added, packages...)
}

// Install installs or replaces packages in the order given. It checks no version that they require.
func (d *Database) Install(packages ...*Package) error {
	d.transaction.Lock()
	defer d.transaction.Unlock()
	packages = d.withDependencies(packages)
	var failure error
	p, err := d.kernel.Start(proc.Spec{Args: []string{"rpm"}, Env: []string{"PATH=" + proc.DefaultPath}, Program: func(p *proc.Process) int {
		failure = d.apply(p, packages, nil)
		return 0
	}})
	if err != nil {
		return err
	}
	if p.Wait() != 0 {
		return errors.New("rpm was killed, or a scriptlet crashed")
	}
	return failure
}

// BeforeTransaction lets veto fail a transaction before it has changed anything.
func (d *Database) BeforeTransaction(veto func(install []*Package) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.vetoes = append(d.vetoes, veto)
}

// apply installs, then cleans up after the replaced and the removed, in rpm's order.
func (d *Database) apply(p *proc.Process, install, remove []*Package) error {
	d.mu.Lock()
	vetoes := d.vetoes
	d.mu.Unlock()
	for _, veto := range vetoes {
		if err := veto(install); err != nil {
			return err
		}
	}
	var replaced []*Package
	for _, pkg := range install {
		old := d.Get(pkg.Name)
		if err := d.unpack(p, pkg); err != nil {
			return err
		}
		op, count := "install", 1
		if old != nil {
			op, count, replaced = "update", 2, append(replaced, old)
		}
		d.record(p, op, pkg.Name, pkg)
		pkg.PostInstall.run(p, count)
	}
	for _, old := range replaced {
		old.PreRemove.run(p, 1)
		d.erase(p, old)
		old.PostRemove.run(p, 1)
	}
	for _, pkg := range remove {
		pkg.PreRemove.run(p, 0)
		d.record(p, "remove", pkg.Name, nil)
		d.erase(p, pkg)
		pkg.PostRemove.run(p, 0)
	}
	return nil
}

func (s Scriptlet) run(p *proc.Process, count int) {
	if s != nil {
		s(p, count)
	}
}

func (d *Database) record(p *proc.Process, op, name string, pkg *Package) {
	d.mu.Lock()
	if d.installed[name] = pkg; pkg == nil {
		delete(d.installed, name)
	}
	d.mu.Unlock()
	d.kernel.Events.Publish(event.Change{Kind: event.Package, Op: op, Name: name, By: p.Actor()})
}

// shipped returns a path's entry in whichever installed package owns it.
func (s set) shipped(name string) *vfs.Entry {
	for _, pkg := range s {
		if entry := pkg.file(name); entry != nil {
			return entry
		}
	}
	return nil
}

func (d *Database) unpack(p *proc.Process, pkg *Package) error {
	for _, entry := range pkg.Files {
		if slices.Contains(pkg.Config, entry.Path) {
			current, err := p.FS.ReadFile(entry.Path)
			original := d.snapshot().shipped(entry.Path)
			edited := err == nil && !bytes.Equal(current, entry.Data) && (original == nil || !bytes.Equal(current, original.Data))
			if edited && original != nil && bytes.Equal(original.Data, entry.Data) {
				continue
			}
			if edited {
				p.Complain(0, "warning: %[1]s created as %[1]s.rpmnew", entry.Path)
				entry.Path += ".rpmnew"
			}
		}
		if err := p.FS.Put(entry); err != nil {
			return err
		}
	}
	return nil
}

// erase removes the files that no installed package owns any more.
func (d *Database) erase(p *proc.Process, pkg *Package) {
	installed := d.snapshot()
	files := slices.SortedFunc(slices.Values(pkg.Files), func(a, b vfs.Entry) int { return cmp.Compare(b.Path, a.Path) })
	for _, entry := range files {
		if installed.shipped(entry.Path) != nil {
			continue
		}
		current, err := p.FS.ReadFile(entry.Path)
		if err == nil && slices.Contains(pkg.Config, entry.Path) && !bytes.Equal(current, entry.Data) && p.FS.Rename(entry.Path, entry.Path+".rpmsave") == nil {
			p.Complain(0, "warning: %[1]s saved as %[1]s.rpmsave", entry.Path)
			continue
		}
		_ = p.FS.Remove(entry.Path) // rpm minds neither a missing file nor a directory in use
	}
}
