package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/remote"
)

// UpdateSystem updates every package but those that are held, and those that the excluders keep back.
func UpdateSystem(held []string) remote.Command {
	return packageScript("yum-update", append([]string{"update"}, held...)...)
}

// PendingUpdates names the packages that UpdateSystem would update.
func PendingUpdates(ctx context.Context, conn *remote.Host, held []string) ([]string, error) {
	command := packageScript("yum-update", append([]string{"list"}, held...)...)
	command.ReadOnly = true
	result, err := conn.Run(ctx, command)
	if failure, failed := errors.AsType[*remote.ExitError](err); failed {
		return nil, fmt.Errorf("yum ended with %d: %s", failure.Code, yumsReason(string(result.Stdout)+string(result.Stderr)))
	}
	return slices.Sorted(maps.Keys(parseListing(string(result.Stdout)))), err
}

// NeedsReboot is false only if needs-restarting, of yum-utils, says that no update since the boot calls for one.
func NeedsReboot(ctx context.Context, conn *remote.Host) (bool, error) {
	_, err := conn.Run(ctx, remote.Command{Args: []string{"needs-restarting", "-r"}, ReadOnly: true})
	if _, failed := errors.AsType[*remote.ExitError](err); failed {
		return true, nil
	}
	return false, err
}
