package vfs

import (
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

// maxFileSize keeps a stray offset from exhausting the real machine's memory.
const maxFileSize = 1 << 30

// Handle is an open file. It follows the file through renames and removal.
type Handle struct {
	fs   *FS
	at   place
	flag int

	mu     sync.Mutex
	offset int64
}

// OpenFile opens a file with the flags of package os.
func (f *FS) OpenFile(name string, flag int, mode fs.FileMode) (*Handle, error) {
	h := &Handle{fs: f, flag: flag}
	err := f.do("open", name, func() (err error) {
		h.at, err = f.open(name, flag, mode)
		return err
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (f *FS) open(name string, flag int, mode fs.FileMode) (place, error) {
	exclusive := flag&os.O_EXCL != 0
	writing := flag&(os.O_WRONLY|os.O_RDWR) != 0
	at, err := f.resolve(name, !exclusive)
	switch {
	case err != nil:
		return at, err
	case at.node == nil && flag&os.O_CREATE == 0:
		return at, syscall.ENOENT
	case at.node == nil && strings.HasSuffix(name, "/"):
		return at, syscall.EISDIR
	case at.node != nil && exclusive:
		return at, syscall.EEXIST
	case at.readOnly && (writing || at.node == nil):
		return at, syscall.EROFS
	case at.node == nil:
		f.attach(&at, f.disk.newInode(mode&^f.umask, at.parent.label))
	case at.node.mode.IsDir() && writing:
		return at, syscall.EISDIR
	case at.node.mode&fs.ModeSocket != 0:
		return at, syscall.ENXIO
	case writing && flag&os.O_TRUNC != 0:
		return at, f.resize(at, 0)
	}
	return at, nil
}

func (f *FS) resize(at place, size int64) error {
	n := at.node
	growth := size - int64(len(n.data))
	switch {
	case !n.mode.IsRegular():
		return nil
	case size < 0 || size > maxFileSize:
		return syscall.EFBIG
	case growth > 0 && growth > f.disk.free:
		return syscall.ENOSPC
	case growth > 0:
		n.data = append(n.data, make([]byte, growth)...)
	default:
		n.data = n.data[:size]
	}
	f.disk.free -= growth
	n.modified = time.Now()
	if len(f.disk.pending) == 0 {
		f.changed(event.Write, at)
	}
	return nil
}

func (f *FS) writeAt(at place, data []byte, offset int64) error {
	if !at.node.mode.IsRegular() {
		return nil // /dev/null
	}
	if offset < 0 || offset > maxFileSize {
		return syscall.EFBIG
	}
	if err := f.resize(at, max(offset+int64(len(data)), int64(len(at.node.data)))); err != nil {
		return err
	}
	copy(at.node.data[offset:], data)
	return nil
}

// ReadAt reads from a position.
func (h *Handle) ReadAt(buffer []byte, offset int64) (n int, err error) {
	err = h.fs.do("read", h.at.path, func() error {
		switch {
		case h.flag&os.O_WRONLY != 0:
			return syscall.EBADF
		case h.at.node.mode.IsDir():
			return syscall.EISDIR
		case offset < 0:
			return syscall.EINVAL
		}
		n = copy(buffer, h.at.node.data[min(offset, int64(len(h.at.node.data))):])
		return nil
	})
	if err == nil && n < len(buffer) {
		err = io.EOF
	}
	return n, err
}

// WriteAt writes at a position, or at the end if the file was opened to append.
func (h *Handle) WriteAt(data []byte, offset int64) (int, error) {
	err := h.modify(func() error {
		if h.flag&os.O_APPEND != 0 {
			offset = int64(len(h.at.node.data))
		}
		return h.fs.writeAt(h.at, data, offset)
	})
	if err != nil {
		return 0, err
	}
	return len(data), nil
}

// Truncate sets the file's length.
func (h *Handle) Truncate(size int64) error {
	return h.modify(func() error { return h.fs.resize(h.at, size) })
}

func (h *Handle) modify(change func() error) error {
	return h.fs.do("write", h.at.path, func() error {
		if h.flag&(os.O_WRONLY|os.O_RDWR) == 0 {
			return syscall.EBADF
		}
		return change()
	})
}

// Read continues from the last Read or Write.
func (h *Handle) Read(buffer []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	n, err := h.ReadAt(buffer, h.offset)
	if h.offset += int64(n); n > 0 {
		return n, nil
	}
	return 0, err
}

// Write continues from the last Read or Write.
func (h *Handle) Write(data []byte) (int, error) {
	h.mu.Lock()
	offset := h.offset
	h.offset += int64(len(data))
	h.mu.Unlock()
	return h.WriteAt(data, offset)
}

// Stat describes the open file.
func (h *Handle) Stat() *Info {
	h.fs.disk.mu.Lock()
	defer h.fs.disk.mu.Unlock()
	return h.at.node.info(path.Base(h.at.path))
}

// Close has nothing to flush: every write is visible at once.
func (h *Handle) Close() error { return nil }
