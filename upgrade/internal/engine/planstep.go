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
	all, cores := make([]planned, len(hosts)), min(runtime.GOMAXPROCS(0), len(hosts))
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

// distinct holds the first few ways in which one step's work differs from host to host.
type distinct []Work

// share has hosts that get the same changes use the same memory for them.
func (d *distinct) share(work Work) Work {
	const enough = 16
	i := slices.IndexFunc(*d, func(other Work) bool { return reflect.DeepEqual(other.Changes, work.Changes) })
	if i < 0 {
		if len(*d) < enough {
			*d = append(*d, work)
		}
		return work
	}
	if work.Changes = (*d)[i].Changes; reflect.DeepEqual((*d)[i].Data, work.Data) {
		work.Data = (*d)[i].Data
	}
	return work
}
