package master

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
)

// This file refuses the arguments that a release does not have.

// component is the flags of one embedded Kubernetes program: those that every release has, and those that came or went.
type component struct{ common, only39, upTo310, only310, since310, since311 string }

func (c component) has(flag, release string) bool {
	own := map[string][]string{
		blueprint.OldRelease:  {c.only39, c.upTo310},
		blueprint.NewRelease:  {c.upTo310, c.only310, c.since310},
		blueprint.LastRelease: {c.since310, c.since311},
	}[release]
	return slices.Contains(strings.Fields(c.common+" "+strings.Join(own, " ")), flag)
}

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
		if nodeconfig.GateOfOtherRelease(name, release) {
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

// apiGates holds the feature gates that the API's arguments set.
func (c *config) apiGates() map[string]bool {
	gates := map[string]bool{}
	for name, value := range nodeconfig.Flags(c.KubernetesMasterConfig.APIServerArguments).Pairs("feature-gates") {
		gates[name], _ = strconv.ParseBool(value) // what is not true is off
	}
	return gates
}
