package lock

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// Peek names the run that holds the lock on one master, or returns nil. It goes by the holder's process,
// since even a test of the flock would take it for a moment.
func Peek(ctx context.Context, master *remote.Host) (*Holder, error) {
	files, err := host.ReadFiles(ctx, master, []string{host.LockFile})
	line, process, _ := strings.Cut(string(files[host.LockFile].Content), "\n")
	holder := parseHolder(line)
	if holder.ID == "" {
		return nil, err
	}
	// The file outlasts its holder, whose process id may be another's by now.
	command := host.Command("pgrep", "-f", "--", holder.ID)
	command.ReadOnly = true
	result, err := master.Run(ctx, command)
	if slices.Contains(strings.Fields(string(result.Stdout)), strings.TrimSpace(process)) {
		return &holder, nil
	}
	if exit, ok := errors.AsType[*remote.ExitError](err); ok && exit.Code == 1 {
		return nil, nil
	}
	return nil, err
}
