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
		walk(paths, stdin, func(s source) bool { return yield(s.file()) })
	}
}

// Skim is Read for files of any size: of each object it keeps only the notes, which must not hold on to it.
// note may also be shown objects that then prove to be in a faulty document, and so must change nothing.
func Skim[T any](paths []string, stdin io.Reader, note func(Object) []T) iter.Seq[Summary[T]] {
	return func(yield func(Summary[T]) bool) {
		walk(paths, stdin, func(s source) bool { return yield(skim(s, note)) })
	}
}

// ReadFile reads one regular file.
func ReadFile(path string) File { return readFile(path).file() }

// source is a file's text, or why there is none.
type source struct {
	name, text string
	err        error
}

func readFile(path string) source {
	text, err := textfile.Read(path, largestFile)
	return source{path, text, err}
}

func readFrom(name string, r io.Reader) source {
	text, err := textfile.ReadFrom(r, largestFile)
	return source{name, text, err}
}

func (p *parser[T]) unreadable(err error) {
	fix := "check the path and its permissions"
	if errors.Is(err, textfile.ErrEncoding) {
		fix = textfile.Fix
	}
	p.fault(0, "cannot be read: "+localfile.Reason(err), fix)
}

func walk(paths []string, stdin io.Reader, yield func(source) bool) {
	w := walker{yield: yield, seen: map[string]bool{}}
	for _, path := range paths {
		if path != "-" && !w.named(path) || path == "-" && w.first(path) && !yield(readFrom(Stdin, stdin)) {
			return
		}
	}
}

// walker's methods return false when the caller wants no more.
type walker struct {
	yield func(source) bool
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
		return w.yield(source{name: path, err: err})
	case info.IsDir():
		return w.folder(path, resolved(path))
	case info.Mode()&os.ModeNamedPipe == 0:
		return !w.first(resolved(path)) || w.yield(readFile(path))
	}
	pipe, err := os.Open(path)
	if err != nil {
		return w.yield(source{name: path, err: err})
	}
	defer pipe.Close()
	return w.yield(readFrom(path, pipe))
}

func (w walker) folder(dir, realDir string) bool {
	if !w.first(realDir) {
		return true
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !w.yield(source{name: dir, err: err}) {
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
			more = w.yield(readFile(path))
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
