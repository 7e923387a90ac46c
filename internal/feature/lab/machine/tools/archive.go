package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var archiveTools = []Tool{
	{Path: "/usr/bin/tar", Package: "tar", trouble: 2, run: tarTool,
		options: "c|create x|extract t|list z|gzip f|file= C|directory= O|to-stdout p|preserve-permissions selinux acls xattrs"},
	{Path: "/usr/bin/gzip", Package: "gzip", options: "c|stdout d|decompress t|test f|force", run: gzipTool},
}

// labelRecord is where GNU tar keeps an SELinux context.
const labelRecord = "RHT.security.selinux"

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer takes all
	_, _ = w.Write(plain)
	w.Close()
	return packed.Bytes()
}

func decompress(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// write replaces a file's content, or prints for "-".
func (c *call) write(name string, content []byte) bool {
	if name == "-" {
		c.printf("%s", content)
		return true
	}
	return c.ok(c.fs.WriteFile(name, content, 0o666), "%s: Cannot write", name)
}

func gzipTool(c *call) {
	c.inputs(c.Args, func(name, content string) {
		target, result, err := name+".gz", []byte(content), error(nil)
		if c.Has("d", "t") {
			target = strings.TrimSuffix(name, ".gz")
			result, err = decompress(result)
		} else {
			result = compress(result)
		}
		switch {
		case !c.ok(err, "%s", name), c.Has("t"):
		case c.Has("c") || name == "-":
			c.write("-", result)
		case target == name || c.fs.Exists(target) && !c.Has("f"):
			c.fail("%s already exists; not overwritten", target)
		case c.write(target, result):
			c.ok(c.fs.Remove(name), "%s", name)
		}
	})
}

func tarTool(c *call) {
	dir := c.Or("C", ".")
	if _, err := c.fs.Stat(dir + "/"); !c.ok(err, "%s: Cannot chdir", dir) {
		return
	}
	switch mode := c.Last("c", "x", "t"); {
	case mode == "":
		c.fail("You must specify one of the `-ctx' options")
	case mode != "c":
		c.unpack(c.fs.In(dir))
	case len(c.Args) == 0:
		c.fail("Cowardly refusing to create an empty archive")
	default:
		c.pack(c.fs.In(dir))
	}
}

func (c *call) pack(disk *vfs.FS) {
	var plain bytes.Buffer
	archive, users, groups := tar.NewWriter(&plain), disk.Users(), disk.Groups()
	for _, root := range c.Args {
		c.ok(disk.Walk(root, func(name string, info *vfs.Info) error {
			header, err := tar.FileInfoHeader(info, info.Target)
			if err != nil {
				c.p.Fail(0, "%s: socket ignored", name)
				return nil //nolint:nilerr // as in tar, that is only a warning
			}
			header.Name, header.Uid, header.Gid = strings.TrimLeft(name, "/"), info.UID, info.GID
			header.Uname, header.Gname = users.Name(info.UID), groups.Name(info.GID)
			if c.Has("selinux") {
				header.PAXRecords = map[string]string{labelRecord: info.Label}
			}
			var content []byte
			if info.IsDir() {
				header.Name = vfs.Join(header.Name, "")
			} else if info.Mode().IsRegular() {
				content, err = disk.ReadFile(name)
			}
			if header.Size = int64(len(content)); err == nil {
				err = archive.WriteHeader(header)
			}
			if err == nil {
				_, err = archive.Write(content)
			}
			return err
		}), "%s: Cannot stat", root)
	}
	c.ok(archive.Close(), "Cannot close")
	if c.Has("z") {
		c.write(c.Or("f", "-"), compress(plain.Bytes()))
	} else {
		c.write(c.Or("f", "-"), plain.Bytes())
	}
}

func (c *call) unpack(disk *vfs.FS) {
	content, err := c.read(c.Or("f", "-"))
	if err == nil && (c.Has("z") || bytes.HasPrefix(content, []byte("\x1f\x8b"))) {
		content, err = decompress(content)
	}
	missing := slices.Clone(c.Args)
	for archive := tar.NewReader(bytes.NewReader(content)); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err != nil {
			break
		}
		covers := func(wanted string) bool { return strings.HasPrefix(header.Name+"/", vfs.Join(wanted, "")) }
		if len(c.Args) == 0 || slices.ContainsFunc(c.Args, covers) {
			missing = slices.DeleteFunc(missing, covers)
			c.ok(c.unpackOne(disk, header, archive), "%s: Cannot extract", header.Name)
		}
	}
	if !errors.Is(err, io.EOF) {
		c.ok(err, "%s: Cannot read", c.Or("f", "-"))
	}
	for _, name := range missing {
		c.fail("%s: Not found in archive", name)
	}
}

func (c *call) unpackOne(disk *vfs.FS, header *tar.Header, body io.Reader) error {
	content, err := io.ReadAll(body)
	name := "." + path.Clean("/"+header.Name)
	switch {
	case err != nil:
		return err
	case c.Has("t"):
		c.println(header.Name)
		return nil
	case c.Has("O"):
		c.write("-", content)
		return nil
	case header.Typeflag == tar.TypeLink:
		return disk.HardLink(header.Linkname, name)
	}
	err = disk.Put(vfs.Entry{Path: name, Mode: header.FileInfo().Mode(), Data: content, Target: header.Linkname, UID: header.Uid, GID: header.Gid})
	if label := header.PAXRecords[labelRecord]; err == nil && label != "" && c.Has("selinux") {
		err = disk.SetLabel(name, label)
	}
	return err
}
