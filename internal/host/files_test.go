package host

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/okdup/okdup/internal/remote"
)

const oddName = "-a b\t'\"$(c)*[d]\\é\n"

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func put(t *testing.T, file, content string) string {
	must(t, os.MkdirAll(filepath.Dir(file), 0o750))
	must(t, os.WriteFile(file, []byte(content), 0o640))
	return file
}

// tree maps the files under dir to their content, and links to "-> target".
func tree(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(file, dir+"/")
		if target, _ := os.Readlink(file); target != "" {
			all[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(file)
		all[name] = string(content)
		return err
	}))
	return all
}

func access(t *testing.T, file string) string {
	info, err := os.Stat(file)
	must(t, err)
	owner := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%o %d:%d", info.Mode().Perm(), owner.Uid, owner.Gid)
}

// A local connection needs root, so any other user runs the tests as the root of a user namespace.
func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	if unshare, err := exec.LookPath("unshare"); os.Getuid() != 0 && err == nil && exec.Command(unshare, "-r", "true").Run() == nil {
		panic(syscall.Exec(unshare, append([]string{"unshare", "-r"}, os.Args...), os.Environ()))
	}
	m.Run()
}

// sandbox is a workspace on the local machine, and a folder that stands for /etc.
type sandbox struct {
	Workspace
	t   *testing.T
	etc string
}

func newSandbox(t *testing.T) *sandbox {
	if os.Getuid() != 0 {
		t.Skip("a local connection needs root or a user namespace")
	}
	pool := remote.NewPool(remote.Options{Log: io.Discard})
	t.Cleanup(pool.Close)
	pool.AllowWrites()
	etc, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &sandbox{Workspace{Conn: pool.Host(remote.Target{Name: "local", Local: true}), Dir: t.TempDir()}, t, etc}
}

func (s *sandbox) read(file string) File {
	files, err := ReadFiles(s.t.Context(), s.Conn, []string{file})
	must(s.t, err)
	return files[file]
}

func (s *sandbox) write(file, content string) error {
	return s.Write(s.t.Context(), file, s.read(file), []byte(content), 0o604)
}

func TestReadFiles(t *testing.T) {
	s := newSandbox(t)
	odd, large, none := put(t, s.etc+"/dir/"+oddName, "a\x00\n"), put(t, s.etc+"/large", ""), []byte{}
	must(t, errors.Join(os.Symlink("dir/"+oddName, s.etc+"/link"), os.Symlink("nowhere", s.etc+"/dangling"),
		os.Truncate(large, 65<<20), syscall.Mkfifo(s.etc+"/pipe", 0o600)))
	files, err := ReadFiles(t.Context(), s.Conn, []string{s.etc + "/absent", odd, s.etc + "/link", s.etc + "/dangling", s.etc + "/dir", large, s.etc + "/pipe"})
	must(t, err)
	same(t, Files{
		odd:                 {Regular, 0o640, "", odd, []byte("a\x00\n")},
		s.etc + "/link":     {Regular, 0o640, "dir/" + oddName, odd, []byte("a\x00\n")},
		s.etc + "/dangling": {Other, 0, "nowhere", "", none},
		s.etc + "/dir":      {Directory, 0o750, "", s.etc + "/dir", none},
		large:               {Other, 0o640, "", large, none},
		s.etc + "/pipe":     {Other, 0o600, "", s.etc + "/pipe", none},
	}, files)
}

func TestWriteReplacesInOneStepAndKeepsTheOriginal(t *testing.T) {
	s := newSandbox(t)
	file := put(t, s.etc+"/"+oddName, "first")
	_ = os.Chown(file, 12, 34) // A user namespace has only one owner to offer.
	before := access(t, file)
	reader, err := os.Open(file)
	must(t, err)
	defer reader.Close()
	must(t, errors.Join(os.Symlink(oddName, s.etc+"/link"), os.Symlink("nowhere", s.etc+"/dangling")))

	must(t, errors.Join(s.write(file, "second"), s.write(s.etc+"/link", "third"), s.write(s.etc+"/dangling", ""), s.write(s.etc+"/new/file", "new")))
	same(t, map[string]string{oddName: "third", "link": "-> " + oddName, "dangling": "", "new/file": "new"}, tree(t, s.etc))
	kept := "originals" + s.etc + "/"
	list := strings.ReplaceAll("+E/"+oddName+"\x00+E/dangling\x00dE/new\x00-E/new/file\x00", "E", s.etc)
	sums := digest("first") + " " + file + "\x00"
	same(t, map[string]string{kept + oddName: "first", kept + "dangling": "-> nowhere", "originals.list": list, "originals/.sums": sums}, tree(t, s.Dir))
	same(t, []string{before, before, "755 0:0", "604 0:0", "700 0:0"},
		[]string{access(t, file), access(t, s.originals()+file), access(t, s.etc+"/new"), access(t, s.etc+"/new/file"), access(t, s.originals())})
	undisturbed, err := io.ReadAll(reader)
	must(t, err)
	same(t, "first", string(undisturbed))
}

func TestWriteLeavesAloneWhatItDidNotRead(t *testing.T) {
	s := newSandbox(t)
	file := put(t, s.etc+"/file", "as read")
	read := s.read(file)
	put(t, file, "edited since")
	must(t, syscall.Mkfifo(s.etc+"/pipe", 0o600))
	refused(t, s.Write(t.Context(), file, read, nil, 0o600), "changed after okdup read it")
	refused(t, s.Write(t.Context(), file, File{}, nil, 0o600), "changed after okdup read it")
	refused(t, s.write(s.etc+"/pipe", ""), "not the regular file")
	refused(t, s.write(s.etc, ""), "not the regular file")
	must(t, os.Remove(s.etc+"/pipe"))
	same(t, map[string]string{"file": "edited since"}, tree(t, s.etc))
	same(t, map[string]string{}, tree(t, s.Dir))
}

func TestRemoveKeepsEverythingAsItFirstWas(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{"dir/edited", "dir/.hidden", "dir/..dots", "dir/sub/" + oddName, "file.partial", "file", "target/stays"} {
		put(t, s.etc+"/"+name, "first")
	}
	must(t, errors.Join(os.Symlink("target", s.etc+"/link"), os.Symlink("nowhere", s.etc+"/dangling")))
	before := tree(t, s.etc)
	delete(before, "target/stays")
	must(t, s.write(s.etc+"/dir/edited", "second"))
	for range 2 {
		must(t, s.Remove(t.Context(), s.etc+"/dir", s.etc+"/file.partial", s.etc+"/file", s.etc+"/link/", s.etc+"/dangling", s.etc+"/absent"))
		same(t, map[string]string{"target/stays": "first"}, tree(t, s.etc))
		same(t, before, tree(t, s.originals()+s.etc))
		put(t, s.etc+"/file", "second")
	}
	same(t, "750 0:0", access(t, s.originals()+s.etc+"/dir"))
}

func TestPutBackUndoesAnyChanges(t *testing.T) {
	names := []string{"a", "dir", "dir/a", "dir/sub", "dir/sub/" + oddName, "new", "new/deep/b", "link"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSandbox(t)
		for _, name := range []string{"a", "dir/a", "dir/sub/" + oddName, "dir/untouched"} {
			put(t, s.etc+"/"+name, "first")
		}
		must(t, os.Symlink("a", s.etc+"/link"))
		before := tree(t, s.etc)
		for range 1 + random.IntN(6) {
			// A write is refused where a folder is in the way, or a file is in a folder's place.
			switch path := s.etc + "/" + names[random.IntN(len(names))]; random.IntN(3) {
			case 0:
				_ = s.write(path, "later")
			case 1:
				must(t, s.Remove(t.Context(), path))
			default:
				must(t, s.Remember(t.Context(), []string{path}, nil))
				_ = os.RemoveAll(path)
			}
		}
		for range 2 {
			must(t, s.PutBack(t.Context(), "aside"))
			same(t, before, tree(t, s.etc))
		}
		_, err := os.Stat(s.etc + "/new")
		same(t, true, errors.Is(err, fs.ErrNotExist))
	}
}

func TestPutBackKeepsWhatItReplaces(t *testing.T) {
	s := newSandbox(t)
	file := put(t, s.etc+"/file", "first")
	must(t, errors.Join(s.write(file, "second"), s.write(s.etc+"/added", "added")))
	put(t, file, "edited since")
	inspection, err := s.Inspect(t.Context(), Query{})
	must(t, err)
	same(t, []string{file, s.etc + "/added"}, inspection.Touched)
	must(t, s.PutBack(t.Context(), "aside"))
	same(t, map[string]string{"file": "edited since", "added": "added"}, tree(t, s.Dir+"/aside/replaced"+s.etc))
	same(t, "640 0:0", access(t, file))
}

func TestPathsWhoseOriginalCannotBeKept(t *testing.T) {
	for _, target := range []string{"", "etc/origin", "/", "/etc/..", "/var/lib/", StateDir + "/op/originals"} {
		_, err := NewWorkspace(nil, "op").changeable(target)
		refused(t, err, "refusing to change")
	}
}

func TestArchive(t *testing.T) {
	s := newSandbox(t)
	_, _, err := s.Archive(t.Context(), "etc.tgz", []string{s.etc + "/absent"})
	refused(t, err, "nothing to back up")
	put(t, s.etc+"/moved/"+oddName, "first")
	must(t, os.Symlink("moved", s.etc+"/origin"))
	before := tree(t, s.etc)
	for range 2 {
		archive, checksum, err := s.Archive(t.Context(), "etc.tgz", []string{s.etc + "/absent", s.etc + "/origin"})
		must(t, err)
		same(t, []string{digest(tree(t, s.Dir)["etc.tgz"]), "600 0:0"}, []string{checksum, access(t, archive)})
		unpacked := t.TempDir()
		must(t, exec.Command("tar", "-xzf", archive, "-C", unpacked).Run())
		same(t, before, tree(t, unpacked+s.etc))
		put(t, s.etc+"/moved/"+oddName, "second")
	}
}

func TestAppend(t *testing.T) {
	s := newSandbox(t)
	file := s.etc + "/new/" + oddName
	must(t, errors.Join(Append(t.Context(), s.Conn, file, []byte("a\n")), Append(t.Context(), s.Conn, file, []byte("b\n"))))
	same(t, []string{"a\nb\n", "600 0:0"}, []string{string(s.read(file).Content), access(t, file)})
}

func TestSeveralFilesAreWrittenTogether(t *testing.T) {
	s := newSandbox(t)
	old, edited := put(t, s.etc+"/old", "old"), put(t, s.etc+"/edited", "as read")
	write := func(replacements ...Replacement) error {
		commands, err := s.Writing(replacements...)
		must(t, err)
		_, err = s.Conn.RunAll(t.Context(), commands...)
		return err
	}
	sound := []Replacement{
		{Path: s.etc + "/new/a", Content: []byte("a\x00\n\n"), Mode: 0o600},
		{Path: s.etc + "/new/empty", Mode: 0o644},
		{Path: old, Read: s.read(old), Content: []byte("first")},
	}
	outdated := Replacement{Path: edited, Read: s.read(edited), Content: []byte("lost")}
	put(t, edited, "by hand")
	refused(t, write(append(sound, outdated)...), "edited changed after okdup read it")
	before := map[string]string{"old": "old", "edited": "by hand"}
	same(t, before, tree(t, s.etc))

	must(t, write(append(sound, Replacement{Path: old, Read: Unread, Content: []byte("second")})...))
	same(t, map[string]string{"new/a": "a\x00\n\n", "new/empty": "", "old": "second", "edited": "by hand"}, tree(t, s.etc))
	same(t, []fs.FileMode{0o600, 0o644, 0o640}, []fs.FileMode{s.read(s.etc + "/new/a").Mode, s.read(s.etc + "/new/empty").Mode, s.read(old).Mode})

	must(t, s.PutBack(t.Context(), "aside"))
	same(t, before, tree(t, s.etc))
	same(t, false, s.read(s.etc+"/new").Exists())
}

func TestASecondLookSeesEveryChange(t *testing.T) {
	s := newSandbox(t)
	names := []string{"same", oddName, "content", "mode", "gone", "linked", "dir/file", "fifo", "new"}
	var paths []string
	for _, name := range names {
		paths = append(paths, put(t, s.etc+"/"+name, "text"))
	}
	must(t, os.Remove(s.etc+"/new"))
	earlier, err := ReadFiles(t.Context(), s.Conn, paths)
	must(t, err)

	put(t, s.etc+"/content", "tExt")
	put(t, s.etc+"/new", "text")
	must(t, errors.Join(
		os.Chmod(s.etc+"/mode", 0o600), os.Remove(s.etc+"/gone"),
		os.Remove(s.etc+"/linked"), os.Symlink("same", s.etc+"/linked"),
		os.Rename(s.etc+"/dir", s.etc+"/moved"), os.Symlink("moved", s.etc+"/dir"),
		os.Remove(s.etc+"/fifo"), syscall.Mkfifo(s.etc+"/fifo", 0o640),
	))
	want, err := ReadFiles(t.Context(), s.Conn, paths)
	must(t, err)
	result, err := s.Conn.Run(t.Context(), Look{Paths: paths, Earlier: earlier}.Commands()[1])
	must(t, err)
	got, err := parseFiles(string(result.Stdout), paths, earlier)
	must(t, err)
	same(t, want, got)
	if !bytes.HasPrefix(result.Stdout, []byte("same\t0\n")) {
		t.Errorf("the unchanged file was sent again: %s", result.Stdout)
	}
}
