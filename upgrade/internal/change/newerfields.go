package change

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// OnlyFields fails if the target's release would drop any field but those listed.
type OnlyFields struct {
	Listed []string
	// Unknown is set if the fields could not be read, and the operator has given up whatever there may be.
	Unknown bool
}

func (OnlyFields) Describe() Description {
	return waitFor("for the API to list the fields that the older release lacks")
}

func (c OnlyFields) Apply(ctx context.Context, env *Env) error {
	var added []string
	err := env.Await(ctx, func(ctx context.Context) error {
		fields, err := env.Observer.NewerFields(ctx, env.Cluster.Cluster, env.Cluster.Release)
		added = nil
		for _, field := range fields {
			if !slices.Contains(c.Listed, field.String()) {
				added = append(added, field.String())
			}
		}
		return err
	})
	if err != nil || len(added) == 0 {
		return err
	}
	return fmt.Errorf("%s cannot keep these, which were set since the rollback began; take them out, or roll back again with --discard-writes:\n%s",
		env.Cluster.Release, strings.Join(added, "\n"))
}
