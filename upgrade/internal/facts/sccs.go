package facts

import (
	"github.com/okdup/okdup/internal/host"
)

// SavedSCCs is where the first master keeps the security context constraints as they were before the upgrade.
const SavedSCCs = host.StateDir + "/sccs-3.9.yaml"

// SCCs is how the stock security context constraints compare with the first master's client's.
type SCCs struct {
	Differing []string
	// Changes says, a line each, what reconciling them would do.
	Changes []string
	Err     error
}
