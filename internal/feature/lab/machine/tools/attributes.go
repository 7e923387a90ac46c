package tools

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var attributeTools = []Tool{
	coreutil("chmod", "R|recursive reference=", 1, chmod),
	coreutil("chown", "R|recursive h|no-dereference reference=", 1, chown),
	coreutil("chcon", "R|recursive t|type= reference=", 1, chcon),
	{Path: "/usr/sbin/restorecon", Package: "policycoreutils", options: "R|r F i", minArgs: 1, trouble: 255, run: restorecon},
}

// change visits the files and, with -R, all below them but links.
func (c *call) change(names []string, apply func(name string, info *vfs.Info) error) {
	if len(names) == 0 {
		c.fail("missing operand")
	}
	for _, root := range names {
		info, err := c.fs.Describe(root, !c.Has("h"))
		if err == nil && info.IsDir() && c.Has("R") {
			err = c.fs.Walk(vfs.Join(root, ""), func(name string, info *vfs.Info) error {
				if info.IsLink() {
					return nil
				}
				return apply(name, info)
			})
		} else if err == nil {
			err = apply(root, info)
		}
		c.ok(err, "cannot change '%s'", root)
	}
}

// setting returns what to set, which is the first operand or is taken from --reference, and the files to set it on.
func (c *call) setting(of func(*vfs.Info) string) (value string, names []string, ok bool) {
	if !c.Has("reference") {
		return c.Args[0], c.Args[1:], true
	}
	info, err := c.fs.Stat(c.Value("reference"))
	if !c.ok(err, "failed to get attributes of '%s'", c.Value("reference")) {
		return "", nil, false
	}
	return of(info), c.Args, true
}

var modeClause = regexp.MustCompile(`^([ugoa]*)([-+=])([rwxX]*)$`)

// applyMode reads an octal or symbolic mode.
func applyMode(spec string, old, umask fs.FileMode) (fs.FileMode, error) {
	if bits, err := strconv.ParseUint(spec, 8, 12); err == nil {
		return vfs.FromOctal(uint32(bits)), nil
	}
	values := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	if old.IsDir() || old&0o111 != 0 {
		values['X'] = 0o111
	}
	sum := func(letters string) (bits fs.FileMode) {
		for _, letter := range letters {
			bits |= values[letter]
		}
		return bits
	}
	mode := old &^ fs.ModeType
	for clause := range strings.SplitSeq(spec, ",") {
		parts := modeClause.FindStringSubmatch(clause)
		if parts == nil {
			return 0, fmt.Errorf("invalid mode: '%s'", spec)
		}
		who, bits := sum(parts[1]), sum(parts[3])
		if who == 0 {
			who, bits = 0o777, bits&^umask
		}
		switch parts[2] {
		case "+":
			mode |= who & bits
		case "-":
			mode &^= who & bits
		default:
			mode = mode&^who | who&bits
		}
	}
	return mode, nil
}

func chmod(c *call) {
	if spec, names, ok := c.setting(func(info *vfs.Info) string { return fmt.Sprintf("%o", vfs.Octal(info.Mode())) }); ok {
		c.change(names, func(name string, info *vfs.Info) error {
			mode, err := applyMode(spec, info.Mode(), c.fs.Umask())
			if err != nil {
				return err
			}
			return c.fs.Chmod(name, mode)
		})
	}
}

func chown(c *call) {
	spec, names, ok := c.setting(func(info *vfs.Info) string { return fmt.Sprint(info.UID, ":", info.GID) })
	if !ok {
		return
	}
	user, group, _ := strings.Cut(spec, ":")
	uid, knownUser := c.fs.Users().ID(user)
	gid, knownGroup := c.fs.Groups().ID(group)
	if user == "" {
		uid, knownUser = -1, true
	}
	if group == "" {
		gid, knownGroup = -1, true
	}
	if !knownUser || !knownGroup {
		c.fail("invalid user: '%s'", spec)
		return
	}
	c.change(names, func(name string, info *vfs.Info) error {
		if info.IsLink() {
			return c.fs.Lchown(name, uid, gid)
		}
		return c.fs.Chown(name, uid, gid)
	})
}

func chcon(c *call) {
	label, names := "system_u:object_r:"+c.Value("t")+":s0", c.Args
	if !c.Has("t") {
		var ok bool
		if label, names, ok = c.setting(func(info *vfs.Info) string { return info.Label }); !ok {
			return
		}
	}
	if strings.Count(label, ":") < 3 {
		c.fail("invalid context: %s", label)
		return
	}
	c.change(names, func(name string, _ *vfs.Info) error {
		resolved, _ := c.fs.RealPath(name) // it has just been found
		return c.fs.SetLabel(resolved, label)
	})
}

// restoreLabel gives a file the label that the policy has for its place.
func restoreLabel(disk *vfs.FS, name string) error {
	info, err := disk.Lstat(name)
	if err != nil {
		return err
	}
	dir, err := disk.RealPath(path.Dir(path.Clean(name)))
	if label := vfs.DefaultLabel(path.Join(dir, path.Base(name))); err == nil && label != info.Label {
		return disk.SetLabel(name, label)
	}
	return err
}

func restorecon(c *call) {
	for _, name := range c.Args {
		if c.fs.Exists(name) || !c.Has("i") {
			c.change([]string{name}, func(name string, _ *vfs.Info) error { return restoreLabel(c.fs, name) })
		}
	}
}
