package engine

import (
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

type planned struct {
	changes []change.Change
	err     error
}

// planStep works a step out for each host, on every core.
func (j Job) planStep(stage steps.Stage, step steps.Step, c *target.View, hosts []*facts.Host) []planned {
	all := make([]planned, len(hosts))
	cores := min(runtime.GOMAXPROCS(0), len(hosts))
	var working sync.WaitGroup
	for core := range cores {
		working.Go(func() {
			for i := core; i < len(hosts); i += cores {
				all[i].changes, all[i].err = j.changes(stage, step, c, hosts[i])
			}
		})
	}
	working.Wait()
	return all
}

// workCache holds the first few variants of one step's work, so that hosts with equal changes can share their memory.
type workCache []Work

// intern returns work with its slices replaced by equal ones from the cache, if there are any.
func (c *workCache) intern(work Work) Work {
	const enough = 16
	i := slices.IndexFunc(*c, func(other Work) bool { return reflect.DeepEqual(other.Changes, work.Changes) })
	if i < 0 {
		if len(*c) < enough {
			*c = append(*c, work)
		}
		return work
	}
	known := (*c)[i]
	work.Changes = known.Changes
	if reflect.DeepEqual(known.Data, work.Data) {
		work.Data = known.Data
	}
	return work
}
