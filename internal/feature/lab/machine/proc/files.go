package proc

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// File is what a descriptor is open on. A nil File is a closed descriptor.
type File struct {
	Reader io.Reader
	Writer io.Writer

	mu sync.Mutex
	// ahead delivers the byte of a read that was given up, or nothing at the end of the input.
	ahead chan []byte
}

func (f *File) Read(data []byte) (int, error) {
	if f == nil || f.Reader == nil {
		return 0, syscall.EBADF
	}
	f.mu.Lock()
	ahead := f.ahead
	f.ahead = nil
	f.mu.Unlock()
	if ahead != nil {
		if n := copy(data, <-ahead); n > 0 {
			return n, nil
		}
	}
	return f.Reader.Read(data)
}

func (f *File) Write(data []byte) (int, error) {
	if f == nil || f.Writer == nil {
		return 0, syscall.EBADF
	}
	return f.Writer.Write(data)
}

// Await waits until a read would not block, and loses nothing if ctx ends first.
func (f *File) Await(ctx context.Context) error {
	if f == nil || f.Reader == nil {
		return nil
	}
	switch f.Reader.(type) {
	case *vfs.Handle, *strings.Reader:
		return nil
	}
	f.mu.Lock()
	if source, knows := f.Reader.(interface{ Ready() bool }); knows && f.ahead == nil && source.Ready() {
		f.mu.Unlock()
		return nil
	}
	if f.ahead == nil {
		f.ahead = make(chan []byte, 1)
		go func(ahead chan<- []byte) {
			next := make([]byte, 1)
			n, _ := io.ReadFull(f.Reader, next) // the next Read meets the same error
			ahead <- next[:n]
		}(f.ahead)
	}
	ahead := f.ahead
	f.mu.Unlock()
	select {
	case next := <-ahead:
		ahead <- next
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Files holds descriptors by number.
type Files map[int]*File

// Hold records what one part of the process, such as a subshell, has open, in place of what it had.
func (p *Process) Hold(part any, files Files) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[any]Files{}
	}
	if p.open[part] = files; len(files) == 0 {
		delete(p.open, part)
	}
}

func (p *Process) holds(file *File) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, files := range p.open {
		if slices.Contains(slices.Collect(maps.Values(files)), file) {
			return true
		}
	}
	return false
}

type fileLock struct {
	inode  uint64
	shared bool
}

// TryLock is flock(2) without the wait. The lock lasts until no process has the file open.
func (k *Kernel) TryLock(file *File, shared bool) error {
	handle, onDisk := file.Reader.(*vfs.Handle)
	if !onDisk {
		return syscall.EBADF
	}
	inode := handle.Stat().Inode
	k.locking.Lock()
	defer k.locking.Unlock()
	living := k.Processes()
	maps.DeleteFunc(k.locks, func(holder *File, _ fileLock) bool {
		return holder == file || !slices.ContainsFunc(living, func(p *Process) bool { return p.holds(holder) })
	})
	for _, other := range k.locks {
		if other.inode == inode && (!shared || !other.shared) {
			return syscall.EAGAIN
		}
	}
	k.locks[file] = fileLock{inode, shared}
	return nil
}

// Unlock gives up the file's lock, if it has one.
func (k *Kernel) Unlock(file *File) {
	k.locking.Lock()
	defer k.locking.Unlock()
	delete(k.locks, file)
}
