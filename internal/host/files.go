package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// StateDir holds all that okdup keeps on a host. Only root can enter it.
const StateDir = "/var/lib/okdup"

// Workspace is one operation's folder on one host. Every file that is replaced or removed through
// it is first kept there as it was.
type Workspace struct {
	Conn *remote.Host
	Dir  string
}

// NewWorkspace names the folder of an operation.
func NewWorkspace(conn *remote.Host, operation string) Workspace {
	return Workspace{Conn: conn, Dir: path.Join(StateDir, operation)}
}

// Create makes the folder.
func (w Workspace) Create(ctx context.Context) error {
	_, err := w.Conn.Run(ctx, w.Creating())
	return err
}

// Creating is the command of Create.
func (w Workspace) Creating() remote.Command {
	return Command("mkdir", "-p", "-m", "0700", StateDir, w.Dir)
}

// Delete removes the folder, with all that it keeps.
func (w Workspace) Delete(ctx context.Context) error {
	if w.Dir == StateDir {
		return errors.New("refusing to delete every operation's folder")
	}
	_, err := w.Conn.Run(ctx, Command("rm", "-rf", "--", w.Dir))
	return err
}

// Original is where the workspace keeps a file as it was.
func (w Workspace) Original(file string) string { return path.Join(w.originals(), file) }

func (w Workspace) originals() string { return path.Join(w.Dir, "originals") }

const anything Kind = "anything"

// Unread stands for a file that Write is to replace whatever it holds, as one that a package has just brought.
var Unread = File{Kind: anything}

// Replacement is a file's new content, provided that the file is still as it was read. A new file gets Mode.
type Replacement struct {
	Path    string
	Read    File
	Content []byte
	Mode    fs.FileMode
}

// Write makes one Replacement, atomically.
func (w Workspace) Write(ctx context.Context, target string, read File, content []byte, mode fs.FileMode) error {
	commands, err := w.Writing(Replacement{target, read, content, mode})
	if err == nil {
		_, err = w.Conn.RunAll(ctx, commands...)
	}
	return err
}

// Writing makes replacements in order. That takes one command, unless a file comes up twice.
func (w Workspace) Writing(replacements ...Replacement) (commands []remote.Command, _ error) {
	var targets []string
	for _, r := range replacements {
		target, expected := r.Path, "absent"
		if r.Read.Kind == anything {
			expected = "any"
		}
		if r.Read.Kind == Regular {
			expected = fmt.Sprintf("%x", sha256.Sum256(r.Read.Content))
			// Renaming over a link would cut it, and leave the real file behind unchanged.
			target = r.Read.Resolved
		}
		target, err := w.changeable(target)
		if err != nil {
			return nil, err
		}
		if commands == nil || slices.Contains(targets, target) {
			commands, targets = append(commands, keepingScript("place-files", w.originals())), nil
		}
		targets = append(targets, target)
		command := &commands[len(commands)-1]
		command.Args = append(command.Args, target, strconv.Itoa(len(r.Content)), fmt.Sprintf("%04o", r.Mode.Perm()), expected)
		command.Stdin = append(command.Stdin, r.Content...)
	}
	return commands, nil
}

// Remove takes away files or folders.
func (w Workspace) Remove(ctx context.Context, paths ...string) error {
	command, err := w.Removing(paths...)
	if err == nil {
		_, err = w.Conn.Run(ctx, command)
	}
	return err
}

// Removing is the command of Remove.
func (w Workspace) Removing(paths ...string) (remote.Command, error) {
	args := []string{w.originals()}
	for _, target := range paths {
		target, err := w.changeable(target)
		if err != nil {
			return remote.Command{}, err
		}
		args = append(args, target)
	}
	return keepingScript("retire", args...), nil
}

// Remember keeps paths that something else is about to change, and the links that enable units.
func (w Workspace) Remember(ctx context.Context, paths, units []string) error {
	_, err := w.Conn.Run(ctx, w.Remembering(paths, units))
	return err
}

// Remembering is the command of Remember.
func (w Workspace) Remembering(paths, units []string) remote.Command {
	args := slices.Concat([]string{w.originals()}, paths)
	for _, unit := range units {
		args = append(args, unit+".service")
	}
	return keepingScript("remember", args...)
}

// PutBack makes every path that was written, removed or remembered as it first was. What it replaces
// goes into the workspace's folder of that name.
func (w Workspace) PutBack(ctx context.Context, aside string) error {
	_, err := w.Conn.Run(ctx, keepingScript("put-back", w.originals(), path.Join(w.Dir, aside)))
	return err
}

// Checksum is a file's SHA-256, or empty if it cannot be read.
func Checksum(ctx context.Context, conn *remote.Host, file string) (string, error) {
	result, err := conn.Run(ctx, remote.Command{Args: []string{"sha256sum", "--", file}, ReadOnly: true})
	if _, failed := errors.AsType[*remote.ExitError](err); failed {
		return "", nil
	}
	sum, _, _ := strings.Cut(string(result.Stdout), " ")
	return sum, err
}

// RestoreEtcd stops a member and replaces its data. image is empty if the host has the etcdctl to use,
// and wal unless the log has a folder of its own.
func RestoreEtcd(unit, image, owner, snapshot, data, wal, suffix string, flags ...string) remote.Command {
	return remote.Script("restore-etcd", source("set-aside")+source("restore-etcd"), append([]string{unit, image, owner, snapshot, data, wal, suffix}, flags...)...)
}

// SetEtcdAside leaves a stopped member without data, and keeps what it had.
func SetEtcdAside(data, wal, suffix string) remote.Command {
	return remote.Script("set-aside", source("set-aside")+"set -e; set_aside \"$@\"", data, wal, suffix)
}

// changeable cleans a path, since a slash after a link would name the link's target. It refuses one
// whose original could not be kept.
func (w Workspace) changeable(target string) (string, error) {
	clean := path.Clean(target)
	if !path.IsAbs(clean) || clean == "/" || strings.HasPrefix(w.originals()+"/", clean+"/") {
		return "", fmt.Errorf("refusing to change %q: it is not an absolute path, or it holds %s", target, w.originals())
	}
	return clean, nil
}

// Archive packs the paths that exist into the workspace. It returns the archive and its SHA-256.
func (w Workspace) Archive(ctx context.Context, name string, paths []string) (archive, checksum string, err error) {
	archive = path.Join(w.Dir, name)
	result, err := w.Conn.Run(ctx, script("archive", append([]string{archive}, paths...)...))
	if err != nil {
		return "", "", err
	}
	fields := strings.Fields(string(result.Stdout))
	if len(fields) == 0 || len(fields[0]) != 2*sha256.Size {
		return "", "", errors.New("the host gave no checksum for " + archive)
	}
	return archive, fields[0], nil
}

// Append adds to a private file, durably.
func Append(ctx context.Context, conn *remote.Host, file string, content []byte) error {
	command := script("append", file)
	command.Stdin = content
	_, err := conn.Run(ctx, command)
	return err
}
