package change

import (
	"context"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// batchable is a change that comes down to a few short commands on its host.
type batchable interface {
	Change
	commands(env *Env, workspace host.Workspace) ([]remote.Command, error)
}

// Batch makes several changes in one round trip, in order, and none after one that fails.
type Batch struct {
	changes []batchable
	// last also reads the host again, into Env.After.
	last bool
}

// Batched joins each run of consecutive batchable changes into a Batch.
func Batched(changes []Change) []Change {
	var joined []Change
	var open *Batch
	for _, c := range changes {
		simple, isBatchable := c.(batchable)
		command, isCommand := c.(Command)
		runsAlone := isCommand && (command.Tries > 1 || command.Optional || command.Job != "")
		if !isBatchable || runsAlone {
			joined = append(joined, c)
			open = nil
			continue
		}
		if open == nil {
			open = &Batch{}
			joined = append(joined, open)
		}
		open.changes = append(open.changes, simple)
	}
	if open != nil {
		open.last = true
	}
	return joined
}

// Parts describes a change, or each one of a Batch.
func Parts(c Change) []Description {
	batch, is := c.(*Batch)
	if !is {
		return []Description{c.Describe()}
	}
	parts := make([]Description, len(batch.changes))
	for i, part := range batch.changes {
		parts[i] = part.Describe()
	}
	return parts
}

func (b *Batch) Describe() Description { return b.changes[0].Describe() }

func (b *Batch) Apply(ctx context.Context, env *Env) error {
	workspace := host.NewWorkspace(env.Observer.Conns[env.Host.Name], env.Journal.Operation())
	commands := []remote.Command{workspace.Creating()}
	// owners[i] is the change that commands[i] belongs to.
	owners := []batchable{nil}
	for _, c := range joinWrites(b.changes) {
		more, err := c.commands(env, workspace)
		if err != nil {
			return err
		}
		commands = append(commands, more...)
		owners = append(owners, slices.Repeat([]batchable{c}, len(more))...)
	}
	var results []remote.Result
	var err error
	if b.last {
		env.After, results, err = env.Observer.HostAfter(ctx, env.Host.Host, commands...)
	} else {
		results, err = workspace.Conn.RunAll(ctx, commands...)
	}
	// The guard can fail a batch that has run to its end.
	if err == nil || len(results) == len(owners) {
		return err
	}
	if unit, is := owners[len(results)].(Unit); is {
		return env.withLog(ctx, err, host.UnitLog(unit.Name))
	}
	return err
}

func (c Command) commands(env *Env, _ host.Workspace) ([]remote.Command, error) {
	return []remote.Command{observe.Command(env.Host, c.Args...)}, nil
}

func (c Unit) commands(*Env, host.Workspace) ([]remote.Command, error) {
	return []remote.Command{c.command()}, nil
}

func (c WriteFile) commands(env *Env, workspace host.Workspace) ([]remote.Command, error) {
	return writeFiles{WriteFile: c}.commands(env, workspace)
}

// writeFiles is a write and those that directly follow it. The host notes their originals once for all.
type writeFiles struct {
	WriteFile
	following []WriteFile
}

func joinWrites(changes []batchable) (joined []batchable) {
	var open *writeFiles
	for _, c := range changes {
		switch write, isWrite := c.(WriteFile); {
		case !isWrite:
			joined, open = append(joined, c), nil
		case open == nil:
			open = &writeFiles{WriteFile: write}
			joined = append(joined, open)
		default:
			open.following = append(open.following, write)
		}
	}
	return joined
}

func (c writeFiles) commands(env *Env, workspace host.Workspace) ([]remote.Command, error) {
	var replacements []host.Replacement
	for _, write := range append([]WriteFile{c.WriteFile}, c.following...) {
		replacements = append(replacements, host.Replacement{Path: write.Path, Read: write.expected(env), Content: write.Content, Mode: write.Mode})
	}
	return workspace.Writing(replacements...)
}

func (c RemoveFiles) commands(_ *Env, workspace host.Workspace) ([]remote.Command, error) {
	command, err := workspace.Removing(c...)
	return []remote.Command{command}, err
}

func (c Remember) commands(_ *Env, workspace host.Workspace) ([]remote.Command, error) {
	return []remote.Command{workspace.Remembering(c.Paths, c.Units)}, nil
}
