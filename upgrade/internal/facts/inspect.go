package facts

import (
	"github.com/okdup/okdup/internal/host"
)

// Inspection is what is read of a host once for each plan. Unlike a Host, it is not read again as the run goes on.
type Inspection struct {
	host.Inspection
	// OwnRepositoryWorks is true if the operator named a mirror, but the host's existing .repo file already offers 3.10.
	OwnRepositoryWorks bool
	// AwaitsMirror is true in an update if the host's installed packages can only come from the mirror that the operator named.
	AwaitsMirror bool
	Err          error
}
