package master

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// This file refuses the arguments that a release does not have.

// component is the flags of one embedded Kubernetes program: those of both releases, and those of only one.
type component struct{ common, only39, since310 string }

func (c component) has(flag, release string) bool {
	own := c.since310
	if release == blueprint.OldRelease {
		own = c.only39
	}
	return slices.Contains(strings.Fields(c.common+" "+own), flag)
}

var droppedGates = []string{"AllowExtTrafficLocalEndpoints", "KubeletConfigFile", "PVCProtection"}

// refusedArguments gives a line for each mistake, as the real validation words it.
func (c component) refusedArguments(arguments map[string][]string, release string) []error {
	var problems []error
	for _, flag := range slices.Sorted(maps.Keys(arguments)) {
		if !c.has(flag, release) {
			problems = append(problems, fmt.Errorf("flag: Invalid value: %q: is not a valid flag", flag))
		}
	}
	for _, value := range arguments["feature-gates"] {
		if err := refusedGate(value, release); err != nil {
			problems = append(problems, fmt.Errorf("feature-gates: Invalid value: %q: could not be set: %w", value, err))
		}
	}
	return problems
}

func refusedGate(value, release string) error {
	for setting := range strings.SplitSeq(value, ",") {
		name, _, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		if release != blueprint.OldRelease && slices.Contains(droppedGates, name) {
			return fmt.Errorf("unrecognized key: %s", name)
		}
	}
	return nil
}

// startScheduler fails where the embedded scheduler does. Validation does not look at its arguments.
func (c *process) startScheduler() error {
	for _, value := range c.config.KubernetesMasterConfig.SchedulerArguments["feature-gates"] {
		if err := refusedGate(value, c.release); err != nil {
			return fmt.Errorf(`invalid argument %q for "--feature-gates" flag: %w`, value, err)
		}
	}
	return nil
}
