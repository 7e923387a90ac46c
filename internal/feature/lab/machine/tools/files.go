package tools

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var fileTools = []Tool{
	coreutil("mkdir", "p|parents m|mode=", 1, mkdir),
	coreutil("rmdir", "ignore-fail-on-non-empty", 1, rmdir),
	coreutil("rm", "f|force r|R|recursive", 0, rm),
	coreutil("touch", "c|no-create", 1, touch),
	coreutil("mktemp", "d|directory p=", 0, mktemp),
	coreutil("readlink", "f|canonicalize e|canonicalize-existing", 1, readlink),
	coreutil("realpath", "", 1, readlink),
	coreutil("basename", "", 1, basename),
	coreutil("dirname", "", 1, dirname),
	coreutil("dd", ownSyntax, 0, dd),
	// Every write to a simulated disk is durable at once.
	coreutil("sync", "", 0, func(*call) {}),
}

func mkdir(c *call) {
	mode, err := applyMode(c.Or("m", "a+"), fs.ModeDir|0o777, 0)
	if err != nil {
		c.fail("%v", err)
		return
	}
	for _, name := range c.Args {
		if c.Has("p") && c.fs.IsDir(name) {
			continue
		}
		create := c.fs.Mkdir
		if c.Has("p") {
			create = c.fs.MkdirAll
		}
		if c.ok(create(name, 0o777), "cannot create directory '%s'", name) && c.Has("m") {
			c.ok(c.fs.Chmod(name, mode), "cannot set permissions of '%s'", name)
		}
	}
}

func rmdir(c *call) {
	for _, name := range c.Args {
		info, err := c.fs.Lstat(name)
		if err == nil && !info.IsDir() {
			err = syscall.ENOTDIR
		} else if err == nil {
			err = c.fs.Remove(name)
		}
		if !errors.Is(err, syscall.ENOTEMPTY) || !c.Has("ignore-fail-on-non-empty") {
			c.ok(err, "failed to remove '%s'", name)
		}
	}
}

func rm(c *call) {
	if len(c.Args) == 0 && !c.Has("f") {
		c.fail("missing operand")
	}
	for _, name := range c.Args {
		info, err := c.fs.Lstat(name)
		switch base := path.Base(name); {
		case c.Has("f") && (errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)):
			continue
		case err != nil:
		case info.IsDir() && !c.Has("r"):
			err = syscall.EISDIR
		case base == "/" || base == "." || base == "..":
			err = errors.New("refusing to remove '/', '.' or '..'")
		default:
			err = c.fs.RemoveAll(name)
		}
		c.ok(err, "cannot remove '%s'", name)
	}
}

func touch(c *call) {
	for _, name := range c.Args {
		if c.fs.Exists(name) {
			c.ok(c.fs.SetModTime(name, time.Now()), "cannot touch '%s'", name)
		} else if !c.Has("c") {
			c.ok(c.fs.WriteFile(name, nil, 0o666), "cannot touch '%s'", name)
		}
	}
}

func mktemp(c *call) {
	template := append(c.Args, "tmp.XXXXXXXXXX")[0]
	if len(c.Args) == 0 || c.Has("p") {
		template = path.Join(cmp.Or(c.Value("p"), c.p.Getenv("TMPDIR"), "/tmp"), template)
	}
	name := strings.TrimRight(template, "X")
	if len(template)-len(name) < 3 {
		c.fail("too few X's in template '%s'", template)
		return
	}
	for len(name) < len(template) {
		name += rand.Text()[:1]
	}
	var err error
	if c.Has("d") {
		err = c.fs.Mkdir(name, 0o700)
	} else {
		_, err = c.fs.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if c.ok(err, "failed to create via template '%s'", template) {
		c.println(name)
	}
}

func readlink(c *call) {
	resolve := c.fs.Readlink
	if c.Has("f", "e") || c.p.Name() == "realpath" {
		resolve = c.fs.RealPath
	}
	for _, name := range c.Args {
		if program, isProgram := c.p.Kernel.Executable(name); isProgram {
			c.println(program)
		} else if target, err := resolve(name); err != nil || c.Has("e") && !c.fs.Exists(name) {
			c.status = 1
		} else {
			c.println(target)
		}
	}
}

func basename(c *call) {
	name := path.Base(c.Args[0])
	if c.Args[0] == "" {
		name = ""
	} else if len(c.Args) > 1 && c.Args[1] != name {
		name = strings.TrimSuffix(name, c.Args[1])
	}
	c.println(name)
}

func dirname(c *call) {
	for _, name := range c.Args {
		dir, _ := path.Split(strings.TrimRight(name, "/"))
		if dir = strings.TrimRight(dir, "/"); dir == "" && strings.HasPrefix(name, "/") {
			dir = "/"
		}
		c.println(cmp.Or(dir, "."))
	}
}

func dd(c *call) {
	known := map[string][]string{"conv": {"notrunc", "fsync", "fdatasync", "excl", "nocreat"}, "oflag": {"append", "sync", "dsync"}, "iflag": {"fullblock"}, "status": {"none"}}
	names, numbers, flags := map[string]string{}, map[string]int64{"bs": 512}, map[string]bool{}
	for _, operand := range c.Args {
		key, value, _ := strings.Cut(operand, "=")
		if key == "if" || key == "of" {
			names[key] = value
			continue
		}
		if number, err := strconv.ParseInt(value, 10, 32); err == nil && number > 0 && (key == "bs" || key == "count") {
			numbers[key] = number
			continue
		}
		for flag := range strings.SplitSeq(value, ",") {
			if flags[flag] = slices.Contains(known[key], flag); !flags[flag] {
				c.fail("unrecognized operand '%s'", operand)
				return
			}
		}
	}
	in, out := c.p.Stdin, c.p.Stdout
	var err error
	if name, given := names["if"]; given {
		if in, err = c.fs.OpenFile(name, os.O_RDONLY, 0); !c.ok(err, "failed to open '%s'", name) {
			return
		}
	}
	if name, given := names["of"]; given {
		mode := os.O_WRONLY
		for bit, wanted := range map[int]bool{os.O_CREATE: !flags["nocreat"], os.O_TRUNC: !flags["notrunc"], os.O_APPEND: flags["append"], os.O_EXCL: flags["excl"]} {
			if wanted {
				mode |= bit
			}
		}
		if out, err = c.fs.OpenFile(name, mode, 0o666); !c.ok(err, "failed to open '%s'", name) {
			return
		}
	}
	if count, given := numbers["count"]; given && !flags["fullblock"] {
		c.fail("the lab's dd takes count only with iflag=fullblock")
		return
	} else if given {
		in = io.LimitReader(in, count*numbers["bs"])
	}
	if size, err := io.CopyBuffer(out, in, make([]byte, 4<<10)); c.ok(err, "error copying") && !flags["none"] {
		c.p.Complain(0, "%d bytes copied", size)
	}
}
