package facts

import (
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
)

// SavedSCCs is where the first master keeps the security context constraints as they were before the upgrade.
var SavedSCCs = host.StateDir + "/sccs-" + release.Oldest.Name + ".yaml"

// SCCs is how the stock security context constraints differ from the defaults of the first master's oc.
type SCCs struct {
	Differing []string
	// Changes says, a line each, what reconciling them would do.
	Changes []string
	Err     error
}
