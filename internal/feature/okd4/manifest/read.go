// Package manifest reads Kubernetes objects, each with its file and line, from files, folders and standard input.
package manifest

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/internal/textfile"
)

const (
	// Stdin is the file name of what the path "-" gives.
	Stdin       = "(stdin)"
	largestFile = 256 << 20
)

var (
	extensions    = []string{".yaml", ".yml", ".json"}
	passedFolders = []string{".git", ".hg", ".svn", ".okdup"}
)

// Read yields each file once. A path is a file of any name, "-" for stdin, or a folder, which is searched
// to any depth for .yaml, .yml and .json. What cannot be read is a File with a finding.
func Read(paths []string, stdin io.Reader) iter.Seq[File] {
	return func(yield func(File) bool) {
		w := walker{yield: yield, seen: map[string]bool{}}
		for _, path := range paths {
			if path != "-" && !w.named(path) || path == "-" && w.first(path) && !yield(readFrom(Stdin, stdin)) {
				return
			}
		}
	}
}

// ReadFile reads one regular file.
func ReadFile(path string) File {
	text, err := textfile.Read(path, largestFile)
	if err != nil {
		return unreadable(path, err)
	}
	return Parse(path, []byte(text))
}

func readFrom(name string, r io.Reader) File {
	text, err := textfile.ReadFrom(r, largestFile)
	if err != nil {
		return unreadable(name, err)
	}
	return Parse(name, []byte(text))
}

func unreadable(path string, err error) File {
	fix := "check the path and its permissions"
	if errors.Is(err, textfile.ErrEncoding) {
		fix = textfile.Fix
	}
	f := File{Name: path}
	f.report(diag.Error, 0, "cannot be read: "+localfile.Reason(err), fix)
	return f
}

// walker's methods return false when the caller wants no more.
type walker struct {
	yield func(File) bool
	// seen holds paths without links, so that a loop of links ends.
	seen map[string]bool
}

func (w walker) first(real string) bool {
	seen := w.seen[real]
	w.seen[real] = true
	return !seen
}

// named also reads a pipe, such as the shell makes of <(helm template .).
func (w walker) named(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return w.yield(unreadable(path, err))
	case info.IsDir():
		return w.folder(path, resolved(path))
	case info.Mode()&os.ModeNamedPipe == 0:
		return !w.first(resolved(path)) || w.yield(ReadFile(path))
	}
	pipe, err := os.Open(path)
	if err != nil {
		return w.yield(unreadable(path, err))
	}
	defer pipe.Close()
	return w.yield(readFrom(path, pipe))
}

func (w walker) folder(dir, realDir string) bool {
	if !w.first(realDir) {
		return true
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !w.yield(unreadable(dir, err)) {
		return false
	}
	for _, entry := range entries {
		path, real, isDir := filepath.Join(dir, entry.Name()), filepath.Join(realDir, entry.Name()), entry.IsDir()
		if entry.Type()&os.ModeSymlink != 0 {
			info, err := os.Stat(path)
			real, isDir = resolved(path), err == nil && info.IsDir()
		}
		more := true
		if isDir {
			more = slices.Contains(passedFolders, entry.Name()) || w.folder(path, real)
		} else if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && w.first(real) {
			more = w.yield(ReadFile(path))
		}
		if !more {
			return false
		}
	}
	return true
}

func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
