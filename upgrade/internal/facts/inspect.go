package facts

import (
	"github.com/okdup/okdup/internal/host"
)

// Inspection is what is read of a host once for each plan. Unlike a Host, it is not read again as the run goes on.
type Inspection struct {
	host.Inspection
	// OwnRepositoryWorks is true if a mirror was named, and the host finds 3.10 with the file that it has.
	OwnRepositoryWorks bool
	// AwaitsMirror is true in an update if only the mirror that was named can have the host's present packages.
	AwaitsMirror bool
	Err          error
}
