package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// OfferedBuilds lists every build of a package that the host's enabled repositories have, whatever the excluders say.
func OfferedBuilds(ctx context.Context, conn *remote.Host, name string) ([]Package, error) {
	offered, err := list(ctx, conn, "--showduplicates", "available", name)
	if exit, failed := errors.AsType[*remote.ExitError](err); failed {
		// yum fails alike for a dead repository and for a list without rows.
		if err = nil; !strings.Contains(exit.Stderr, "No matching Packages") {
			err = errors.New(yumsReason(exit.Stderr))
		}
	}
	return slices.Clone(offered[name]), err
}
