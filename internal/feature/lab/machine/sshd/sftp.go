package sshd

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/pkg/sftp"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// SFTPServerPath is where EL7 keeps sftp-server.
const SFTPServerPath = "/usr/libexec/openssh/sftp-server"

// SFTPServer is the sftp-server program.
func SFTPServer(p *proc.Process) int {
	if len(p.Args) > 1 {
		return p.Fail(1, "the lab's sftp-server takes no options")
	}
	served := files{p.FS}
	server := sftp.NewRequestServer(&withFsync{in: p.Stdin, out: p.Stdout},
		sftp.Handlers{FileGet: served, FilePut: served, FileCmd: served, FileList: served}, sftp.WithStartDirectory(p.FS.Dir()))
	if err := server.Serve(); err != nil && !errors.Is(err, io.EOF) {
		return p.Fail(1, "%v", err)
	}
	return 0
}

// files answers pkg/sftp's requests from a host's file system.
type files struct{ fs *vfs.FS }

func (f files) Fileread(r *sftp.Request) (io.ReaderAt, error) { return f.OpenFile(r) }

func (f files) Filewrite(r *sftp.Request) (io.WriterAt, error) { return f.OpenFile(r) }

func (f files) OpenFile(r *sftp.Request) (sftp.WriterAtReaderAt, error) {
	asked, flag := r.Pflags(), 0
	for bit, wanted := range map[int]bool{
		os.O_RDWR: asked.Read && asked.Write, os.O_WRONLY: asked.Write && !asked.Read,
		os.O_APPEND: asked.Append, os.O_CREATE: asked.Creat, os.O_TRUNC: asked.Trunc, os.O_EXCL: asked.Excl,
	} {
		if wanted {
			flag |= bit
		}
	}
	// pkg/sftp passes on an open's attributes without the flags that say which they are. Alone, four bytes are the mode.
	mode := fs.FileMode(0o666)
	if len(r.Attrs) == 4 {
		mode = fs.FileMode(r.Attrs[2]&1)<<8 | fs.FileMode(r.Attrs[3])
	}
	handle, err := f.fs.OpenFile(r.Filepath, flag, mode)
	if err != nil {
		return nil, err
	}
	return handle, nil
}

func (f files) Filecmd(r *sftp.Request) error {
	switch r.Method {
	case "Setstat":
		return f.setAttributes(r)
	case "Rename":
		// Only the posix-rename extension replaces a file.
		if _, err := f.fs.Lstat(r.Target); err == nil {
			return sftp.ErrSSHFxFailure
		}
		return f.PosixRename(r)
	case "Rmdir", "Remove":
		if info, err := f.fs.Lstat(r.Filepath); err == nil && info.IsDir() != (r.Method == "Rmdir") {
			return sftp.ErrSSHFxFailure
		}
		return f.fs.Remove(r.Filepath)
	case "Mkdir":
		return f.fs.Mkdir(r.Filepath, 0o777)
	case "Link":
		return f.fs.HardLink(r.Filepath, r.Target)
	case "Symlink":
		return f.fs.Symlink(r.Filepath, r.Target)
	}
	return sftp.ErrSSHFxOpUnsupported
}

func (f files) PosixRename(r *sftp.Request) error { return f.fs.Rename(r.Filepath, r.Target) }

func (f files) setAttributes(r *sftp.Request) (err error) {
	given, values := r.AttrFlags(), r.Attributes()
	if values == nil {
		return sftp.ErrSSHFxBadMessage
	}
	if given.Size {
		var handle *vfs.Handle
		if handle, err = f.fs.OpenFile(r.Filepath, os.O_WRONLY, 0); err == nil {
			err = handle.Truncate(int64(values.Size))
		}
	}
	if given.Permissions && err == nil {
		err = f.fs.Chmod(r.Filepath, vfs.FromOctal(values.Mode))
	}
	if given.UidGid && err == nil {
		err = f.fs.Chown(r.Filepath, int(values.UID), int(values.GID))
	}
	if given.Acmodtime && err == nil {
		err = f.fs.SetModTime(r.Filepath, time.Unix(int64(values.Mtime), 0))
	}
	return err
}

func (f files) Filelist(r *sftp.Request) (sftp.ListerAt, error) {
	if r.Method == "List" {
		infos, err := f.fs.ReadDir(r.Filepath)
		return listing(infos), err
	}
	info, err := f.fs.Stat(r.Filepath)
	return listing{info}, err
}

func (f files) Lstat(r *sftp.Request) (sftp.ListerAt, error) {
	info, err := f.fs.Lstat(r.Filepath)
	return listing{info}, err
}

func (f files) Readlink(name string) (string, error) { return f.fs.Readlink(name) }

type listing []*vfs.Info

func (l listing) ListAt(into []fs.FileInfo, offset int64) (n int, err error) {
	for ; n < len(into); n++ {
		if offset+int64(n) >= int64(len(l)) {
			return n, io.EOF
		}
		into[n] = owned{l[offset+int64(n)]}
	}
	return n, nil
}

// owned is an sftp.FileInfoUidGid.
type owned struct{ *vfs.Info }

func (o owned) Uid() uint32 { return uint32(o.UID) }
func (o owned) Gid() uint32 { return uint32(o.GID) }
