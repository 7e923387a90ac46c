package change

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// WriteFile replaces or creates a file on the host.
type WriteFile struct {
	Path    string
	Content []byte
	// Mode is for a new file. One that exists keeps its own.
	Mode fs.FileMode
	// Edits says what changes, where the content itself is derived from the host or holds secrets.
	Edits []string
	Diff  string
	// Over replaces whatever is there. It is for a bare host, whose files come and change with its packages.
	Over bool
	// Was is the file as it was read, if the host's facts do not have it.
	Was *host.File
}

// expected is what the path has to hold for the write to go ahead.
func (c WriteFile) expected(env *Env) host.File {
	if c.Over {
		return host.Unread
	}
	if c.Was != nil {
		return *c.Was
	}
	return env.Host.Files[c.Path]
}

// Digest names content in a plan, which holds no file bodies.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("content %x", sum[:6])
}

func (c WriteFile) Describe() Description {
	edits := c.Edits
	if edits == nil {
		edits = []string{Digest(c.Content)}
	}
	return Description{Action: "write", Target: c.Path, Edits: edits, Diff: c.Diff}
}

func (c WriteFile) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	return workspace.Write(ctx, c.Path, c.expected(env), c.Content, c.Mode)
}

// SaveOutput writes what a command prints, such as a token, to a new private file.
type SaveOutput struct {
	Path string
	Args []string
}

func (c SaveOutput) Describe() Description {
	return Description{Action: "write", Target: c.Path, Edits: []string{"the output of " + host.Command(c.Args...).String()}}
}

func (c SaveOutput) Apply(ctx context.Context, env *Env) error {
	command := observe.Command(env.Host, c.Args...)
	command.SecretOutput = true
	result, err := env.Observer.Conns[env.Host.Name].Run(ctx, command)
	if err != nil {
		return err
	}
	if len(result.Stdout) == 0 {
		return fmt.Errorf("%s printed nothing", command)
	}
	return WriteFile{Path: c.Path, Content: result.Stdout, Mode: 0o600}.Apply(ctx, env)
}

// RemoveFiles takes files or folders away, keeping the originals.
type RemoveFiles []string

func (c RemoveFiles) Describe() Description {
	return Description{Action: "remove", Target: "these files, where they exist", Edits: c}
}

func (c RemoveFiles) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	return workspace.Remove(ctx, c...)
}
