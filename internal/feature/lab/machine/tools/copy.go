package tools

import (
	"errors"
	"path"
	"strings"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const targetOptions = "f|force T|no-target-directory "

var copyTools = []Tool{
	coreutil("cp", targetOptions+"a|archive r|R|recursive p n|no-clobber L|dereference P|no-dereference Z", 2, cp),
	coreutil("mv", targetOptions+"n|no-clobber Z", 2, mv),
	coreutil("ln", targetOptions+"s|symbolic n|no-dereference", 2, ln),
}

// eachPair visits every source with its new name: the last operand, or a name inside it.
func (c *call) eachPair(followTarget bool, visit func(source, target string)) {
	last := len(c.Args) - 1
	info, err := c.fs.Describe(c.Args[last], followTarget)
	into := err == nil && info.IsDir() && !c.Has("T")
	if !into && last > 1 {
		c.fail("target '%s' is not a directory", c.Args[last])
		return
	}
	for _, source := range c.Args[:last] {
		if into {
			visit(source, vfs.Join(c.Args[last], path.Base(source)))
		} else {
			visit(source, c.Args[last])
		}
	}
}

// copier holds cp's options.
type copier struct {
	*vfs.FS
	recursive, follow, attributes, labels, keepExisting, relabel bool
}

func cp(c *call) {
	how := copier{FS: c.fs, recursive: c.Has("a", "r"), attributes: c.Has("a", "p"), labels: c.Has("a"), keepExisting: c.Has("n"), relabel: c.Has("Z")}
	how.follow = c.Last("a", "P", "L") == "L" || !c.Has("a", "r", "P")
	c.eachPair(true, func(source, target string) {
		c.ok(how.copy(source, target), "cannot copy '%s' to '%s'", source, target)
	})
}

func (how copier) copy(source, target string) error {
	info, err := how.Describe(source, how.follow)
	if err != nil {
		return err
	}
	existing, _ := how.Describe(target, !info.IsLink()) // nil if there is none
	switch {
	case existing != nil && existing.Inode == info.Inode:
		return errors.New("they are the same file")
	case info.IsDir():
		err = how.copyDirectory(source, target, info, existing)
	case existing != nil && how.keepExisting:
		return nil
	case info.IsLink():
		if existing != nil && !existing.IsDir() {
			err = how.Remove(target)
		}
		return errors.Join(err, how.Symlink(info.Target, target))
	default:
		var content []byte
		if content, err = how.ReadFile(source); err == nil {
			err = how.WriteFile(target, content, info.Mode().Perm())
		}
	}
	if err == nil && how.attributes {
		err = errors.Join(how.Chown(target, info.UID, info.GID), how.Chmod(target, info.Mode()), how.SetModTime(target, info.ModTime()))
	}
	if err == nil && how.relabel {
		err = restoreLabel(how.FS, target)
	} else if err == nil && how.labels {
		err = how.SetLabel(target, info.Label)
	}
	return err
}

func (how copier) copyDirectory(source, target string, info, existing *vfs.Info) error {
	from, _ := how.RealPath(source) // a name that does not resolve fails below
	to, _ := how.RealPath(target)
	switch {
	case !how.recursive:
		return errors.New("omitting directory")
	case strings.HasPrefix(to, vfs.Join(from, "")):
		return errors.New("cannot copy a directory into itself")
	case existing == nil || !existing.IsDir():
		if err := how.Mkdir(target, info.Mode().Perm()); err != nil {
			return err
		}
	}
	children, err := how.ReadDir(source)
	for _, child := range children {
		err = errors.Join(err, how.copy(vfs.Join(source, child.Name()), vfs.Join(target, child.Name())))
	}
	return err
}

func mv(c *call) {
	c.eachPair(true, func(source, target string) {
		if _, err := c.fs.Lstat(target); err == nil && c.Last("f", "n") == "n" {
			return
		}
		err := c.fs.Rename(source, target)
		if errors.Is(err, syscall.EXDEV) {
			if err = (copier{FS: c.fs, recursive: true, attributes: true, labels: true}).copy(source, target); err == nil {
				err = c.fs.RemoveAll(source)
			}
		}
		if err == nil && c.Has("Z") {
			err = restoreLabel(c.fs, target)
		}
		c.ok(err, "cannot move '%s' to '%s'", source, target)
	})
}

func ln(c *call) {
	link := c.fs.HardLink
	if c.Has("s") {
		link = c.fs.Symlink
	}
	c.eachPair(!c.Has("n"), func(source, target string) {
		var err error
		if info, missing := c.fs.Lstat(target); missing == nil && c.Has("f") {
			if err = errors.New("cannot overwrite directory"); !info.IsDir() {
				err = c.fs.Remove(target)
			}
		}
		if err == nil {
			err = link(source, target)
		}
		c.ok(err, "failed to create link '%s'", target)
	})
}
