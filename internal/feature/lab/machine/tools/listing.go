package tools

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var listingTools = []Tool{
	{Path: "/usr/bin/ls", Package: "coreutils", options: "a|all A|almost-all d|directory l 1 Z|context", trouble: 2, run: ls},
	coreutil("stat", "L|dereference c|format=", 1, stat),
	coreutil("du", "s|summarize k m b|bytes", 1, du),
	coreutil("df", "P|portability l|local k m B|block-size= output=", 0, df),
}

func ls(c *call) {
	names := slices.Sorted(slices.Values(c.Args))
	if len(names) == 0 {
		names = []string{"."}
	}
	var dirs []string
	gap := ""
	for _, name := range names {
		info, err := c.fs.Lstat(name)
		switch {
		case !c.ok(err, "cannot access %s", name):
		case !c.Has("d") && (info.IsDir() || c.fs.IsDir(name) && !c.Has("l")):
			dirs = append(dirs, name)
		default:
			c.listOne(name, info)
			gap = "\n"
		}
	}
	for _, dir := range dirs {
		if len(names) > 1 {
			c.printf("%s%s:\n", gap, dir)
		}
		gap = "\n"
		c.listDirectory(dir)
	}
}

func (c *call) listDirectory(dir string) {
	var names []string
	if c.Has("a") {
		names = []string{".", ".."}
	}
	children, err := c.fs.ReadDir(dir)
	c.ok(err, "cannot open directory %s", dir)
	total := int64(0)
	for _, child := range children {
		if c.Has("a", "A") || !strings.HasPrefix(child.Name(), ".") {
			names, total = append(names, child.Name()), total+onDisk(child)
		}
	}
	if c.Has("l") {
		c.printf("total %d\n", total>>10)
	}
	for _, name := range names {
		if info, err := c.fs.Lstat(vfs.Join(dir, name)); err == nil {
			c.listOne(name, info)
		}
	}
}

func (c *call) listOne(name string, info *vfs.Info) {
	if info.IsLink() && c.Has("l", "Z") {
		name += " -> " + info.Target
	}
	switch {
	case c.Has("Z"):
		name = c.describe("%A. %U %G %C ", name, info) + name
	case c.Has("l"):
		name = fmt.Sprintf("%s %6d %s %s", c.describe("%A. %h %U %G", name, info), info.Size(), info.ModTime().UTC().Format("Jan _2 15:04"), name)
	}
	c.println(name)
}

func kindOf(info *vfs.Info) (letter, words string) {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return "d", "directory"
	case info.IsLink():
		return "l", "symbolic link"
	case mode&fs.ModeSocket != 0:
		return "s", "socket"
	case !mode.IsRegular():
		return "c", "character special file"
	case info.Size() == 0:
		return "-", "regular empty file"
	}
	return "-", "regular file"
}

var statDirective = regexp.MustCompile(`%.`)

func (c *call) describe(format, name string, info *vfs.Info) string {
	letter, kind := kindOf(info)
	return statDirective.ReplaceAllStringFunc(format, func(directive string) string {
		switch directive[1] {
		case 'U':
			return c.fs.Users().Name(info.UID)
		case 'G':
			return c.fs.Groups().Name(info.GID)
		}
		value, known := map[byte]any{
			'a': strconv.FormatUint(uint64(vfs.Octal(info.Mode())), 8), 'A': letter + info.Mode().Perm().String()[1:], 'F': kind, 'C': info.Label,
			'n': name, 's': info.Size(), 'u': info.UID, 'g': info.GID, 'h': info.Links, 'i': info.Inode, 'Y': info.ModTime().Unix(), '%': "%",
		}[directive[1]]
		if !known {
			c.fail("the lab's stat has no %s", directive)
		}
		return fmt.Sprint(value)
	})
}

func stat(c *call) {
	format := c.Or("c", "  File: '%n'\n  Size: %s\t%F\nAccess: (%a/%A)  Uid: (%u/%U)  Gid: (%g/%G)\nContext: %C")
	for _, name := range c.Args {
		if info, err := c.fs.Describe(name, c.Has("L")); c.ok(err, "cannot stat '%s'", name) {
			c.println(c.describe(format, name, info))
		}
	}
}

func blocks(size, unit int64) int64 { return (size + unit - 1) / unit }

func onDisk(info *vfs.Info) int64 { return blocks(info.Size(), 4096) * 4096 }

func du(c *call) {
	if !c.Has("s") {
		c.fail("the lab's du needs -s")
		return
	}
	unit := map[string]int64{"": 1 << 10, "k": 1 << 10, "m": 1 << 20, "b": 1}[c.Last("k", "m", "b")]
	for _, root := range c.Args {
		total := int64(0)
		err := c.fs.Walk(root, func(_ string, info *vfs.Info) error {
			if c.Has("b") {
				total += info.Size()
			} else {
				total += onDisk(info)
			}
			return nil
		})
		if c.ok(err, "cannot access '%s'", root) {
			c.printf("%d\t%s\n", blocks(total, unit), root)
		}
	}
}

// diskSize is that of a host's one file system.
const diskSize = 80 << 30

func df(c *call) {
	unit := map[string]int64{"1": 1, "1024": 1 << 10, "K": 1 << 10, "1K": 1 << 10, "M": 1 << 20, "1M": 1 << 20, "G": 1 << 30, "1G": 1 << 30}[c.Or("B", "K")]
	if c.Has("m") {
		unit = 1 << 20
	}
	if unit == 0 || c.Has("output") && c.Has("P") {
		c.fail("invalid block size, or both -P and --output")
		return
	}
	free := min(c.fs.FreeSpace(), diskSize)
	columns := map[string][2]any{
		"source": {"Filesystem", "/dev/vda1"}, "size": {fmt.Sprint(unit, "-blocks"), blocks(diskSize, unit)}, "used": {"Used", blocks(diskSize-free, unit)},
		"avail": {"Available", free / unit}, "pcent": {"Capacity", fmt.Sprint(blocks(100*(diskSize-free), diskSize), "%")}, "target": {"Mounted on", "/"},
	}
	var heading, row []string
	for name := range strings.SplitSeq(c.Or("output", "source,size,used,avail,pcent,target"), ",") {
		column, known := columns[name]
		if !known {
			c.fail("option --output: field '%s' unknown", name)
			return
		}
		format := "%11v"
		if name == "source" || name == "target" {
			format = "%-14v"
		}
		heading, row = append(heading, fmt.Sprintf(format, column[0])), append(row, fmt.Sprintf(format, column[1]))
	}
	c.println(strings.TrimSpace(strings.Join(heading, " ")))
	for _, name := range append(c.Args, "/")[:max(len(c.Args), 1)] {
		if _, err := c.fs.Stat(name); c.ok(err, "'%s'", name) {
			c.println(strings.TrimSpace(strings.Join(row, " ")))
		}
	}
}
