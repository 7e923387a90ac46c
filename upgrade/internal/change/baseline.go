package change

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/baseline"
)

// SaveBaseline notes what works, on every master, where any operator's verify finds it.
type SaveBaseline struct{}

func (SaveBaseline) Describe() Description {
	return Description{Action: "keep", Target: "a list of the routes that answer and the workloads that are ready, on every master"}
}

func (SaveBaseline) Apply(ctx context.Context, env *Env) error {
	var sample *baseline.Baseline
	// This uses the outer context, since probing many routes can take longer than the wait timeout.
	err := env.request(ctx, func(context.Context, *kube.Client) (err error) {
		sample, err = env.Observer.Sample(ctx, env.Cluster.Cluster, func(string) bool { return true })
		return err
	})
	if err != nil {
		return err
	}
	routes := len(sample.Routes)
	sample.Routes = slices.DeleteFunc(sample.Routes, func(r baseline.Route) bool { return !r.Answers() })
	sample.Workloads = slices.DeleteFunc(sample.Workloads, func(w baseline.Workload) bool { return w.Ready == 0 })
	content, err := json.MarshalIndent(sample, "", " ")
	if err != nil {
		return err
	}
	for _, master := range env.Cluster.Masters() {
		workspace, err := env.workspace(ctx, master.Name)
		file := path.Join(workspace.Dir, baseline.FileName)
		if err == nil {
			err = workspace.Conn.Upload(ctx, file+".new", content)
		}
		if err == nil {
			_, err = workspace.Conn.Run(ctx, host.Command("mv", "-f", file+".new", file))
		}
		if err != nil {
			return err
		}
	}
	if len(sample.Routes) < routes {
		env.Emit(diag.Notice, fmt.Sprintf("%d of %d routes answer; verify will not ask the others", len(sample.Routes), routes))
	}
	return nil
}
