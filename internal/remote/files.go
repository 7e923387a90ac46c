package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkg/sftp"
)

// Upload creates or truncates a file as root, and returns when its content is
// on disk. The file has mode 0600 before any of the content is in it.
func (h *Host) Upload(ctx context.Context, path string, content []byte) error {
	return h.UploadFrom(ctx, path, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// UploadFrom is Upload for content that may not fit in memory.
func (h *Host) UploadFrom(ctx context.Context, path string, content *io.SectionReader) error {
	return h.change(ctx, func() string { return "upload " + path }, func() error { return h.upload(ctx, path, content) })
}

func (h *Host) upload(ctx context.Context, path string, content *io.SectionReader) error {
	// Writing the same bytes again does no harm.
	synced := false
	err := h.transfer(ctx, "upload "+path, func() bool { return true }, func(files fileSystem) (int64, error) {
		f, err := files.open(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		if err := f.Chmod(0o600); err != nil {
			return 0, err
		}
		size, err := f.ReadFrom(io.NewSectionReader(content, 0, content.Size()))
		if err != nil {
			return size, err
		}
		err = f.Sync()
		if synced = err == nil; !synced && !hasStatus(err, sftp.ErrSSHFxOpUnsupported) {
			return size, err
		}
		return size, f.Close()
	})
	if err == nil && !synced { // fsync is an extension of OpenSSH's
		_, err = h.Run(ctx, Command{Args: []string{"sync"}})
	}
	return err
}

func hasStatus(err, code error) bool {
	status, ok := errors.AsType[*sftp.StatusError](err)
	return ok && errors.Is(status.FxCode(), code)
}

// Download copies a file, read as root, to w. For a missing file the error
// matches fs.ErrNotExist.
func (h *Host) Download(ctx context.Context, path string, w io.Writer) error {
	out := &countingWriter{ctx: ctx, out: w}
	return h.transfer(ctx, "download "+path, func() bool { return out.count == 0 }, func(files fileSystem) (int64, error) {
		f, err := files.open(path, os.O_RDONLY)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		return f.WriteTo(out)
	})
}

type countingWriter struct {
	ctx   context.Context
	out   io.Writer
	count int
}

func (w *countingWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	w.count += len(data)
	return w.out.Write(data)
}

// file is what local and SFTP files have in common.
type file interface {
	io.ReaderFrom
	io.WriterTo
	io.Closer
	Chmod(os.FileMode) error
	Sync() error
}

type fileSystem struct {
	open func(path string, flags int) (file, error)
	// broken reports whether the server has gone.
	broken func() bool
	close  func()
}

var localFiles = fileSystem{
	open:   func(path string, flags int) (file, error) { return os.OpenFile(path, flags, 0o600) },
	broken: func() bool { return false },
	close:  func() {},
}

func (h *Host) transfer(ctx context.Context, action string, repeatable func() bool, move func(fileSystem) (int64, error)) error {
	ctx, done := h.pool.bound(ctx, h.pool.timing.transfer)
	defer done()
	err := h.persist(ctx, repeatable, func() error {
		began := time.Now()
		size, err := h.transferOnce(ctx, move)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		h.pool.log.write(entry{began: began, host: h.Name(), action: action, outcome: outcomeOf(err, fmt.Sprintf("%d bytes", size))})
		return err
	})
	if err != nil {
		return h.explain(action, err)
	}
	return nil
}

func (h *Host) transferOnce(ctx context.Context, move func(fileSystem) (int64, error)) (int64, error) {
	files, err := h.openFiles(ctx)
	if err != nil {
		return 0, err
	}
	defer files.close()
	size, err := move(files)
	if err != nil && files.broken() {
		return size, lostConnection(errors.New("the SFTP session ended"), true)
	}
	if hasStatus(err, sftp.ErrSSHFxFailure) {
		err = fmt.Errorf("%w: the path may be a directory, or its file system full or read-only", err)
	}
	return size, err
}

// sftpServers are the places where EL7, Debian and others keep the program.
var sftpServers = []string{
	"/usr/libexec/openssh/sftp-server", "/usr/lib/openssh/sftp-server", "/usr/lib/ssh/sftp-server",
	"/usr/libexec/ssh/sftp-server", "/usr/libexec/sftp-server", "/usr/lib/sftp-server",
}

// findSFTPServer starts the first of its arguments that exists. The umask makes
// a new file private from its first moment.
const findSFTPServer = `for server; do if [ -x "$server" ]; then echo found; umask 077; exec "$server"; fi; done; echo missing`

var errNoSFTPServer = failure(BadSettings, "install the host's openssh-server package (openssh-sftp-server on Debian)", "sftp-server is in none of its usual places")

// openFiles prefers running sftp-server to sshd's subsystem, which can neither
// pass through sudo nor be told from a shell profile's noise.
func (h *Host) openFiles(ctx context.Context) (fileSystem, error) {
	a, err := h.rootAccess(ctx)
	switch {
	case err != nil:
		return fileSystem{}, err
	case h.target.Pinned != nil:
		return h.openSubsystem(ctx)
	case h.target.Local && !a.sudo:
		return localFiles, nil
	}
	line := a.commandLine(h.pool.marker, append([]string{"sh", "-c", findSFTPServer, "sh"}, h.pool.sftpServers...))
	r, err := h.pool.begin(ctx, h.transport, launch{line: line, terminal: a.terminal, harmless: true}, a.password)
	if err != nil {
		return fileSystem{}, h.diagnose(a, err)
	}
	files, err := h.speakSFTP(ctx, r.process, r.output, true)
	if errors.Is(err, errNoSFTPServer) && !a.sudo {
		return h.openSubsystem(ctx)
	}
	return files, err
}

func (h *Host) openSubsystem(ctx context.Context) (fileSystem, error) {
	proc, err := h.transport.start(ctx, launch{subsystem: "sftp"})
	if err != nil {
		return fileSystem{}, err
	}
	go func() { _, _ = io.Copy(io.Discard, proc.stderr) }()
	return h.speakSFTP(ctx, proc, bufio.NewReader(proc.stdout), false)
}

// speakSFTP takes over a process that is an SFTP server or, if searching, is
// about to say whether it has found one.
func (h *Host) speakSFTP(ctx context.Context, proc *process, output *bufio.Reader, searching bool) (fileSystem, error) {
	unwatch := context.AfterFunc(ctx, proc.abandon)
	end := func() {
		unwatch()
		proc.abandon()
	}
	defer time.AfterFunc(h.pool.timing.start, proc.abandon).Stop()
	if searching {
		if verdict, _ := output.ReadString('\n'); verdict == "missing\n" {
			end()
			return fileSystem{}, errNoSFTPServer
		}
	}
	client, err := sftp.NewClientPipe(output, proc.stdin, sftp.UseConcurrentWrites(true))
	if err != nil {
		end()
		return fileSystem{}, lostConnection(fmt.Errorf("SFTP did not start: %w", err), false)
	}
	return fileSystem{
		open: func(path string, flags int) (file, error) { return client.OpenFile(path, flags) },
		broken: func() bool {
			_, err := client.RealPath("/")
			_, answered := errors.AsType[*sftp.StatusError](err)
			return err != nil && !answered
		},
		close: func() {
			end()
			_ = client.Close()
		},
	}, nil
}
