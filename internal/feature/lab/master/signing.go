package master

import (
	"time"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// signingDuration is zero for Kubernetes' default, which 3.9 overrides.
func (c *process) signingDuration() (time.Duration, error) {
	if set := c.config.controllerArgument("experimental-cluster-signing-duration"); set != "" {
		return time.ParseDuration(set)
	}
	if c.release == blueprint.OldRelease {
		return 720 * time.Hour, nil
	}
	return 0, nil
}
