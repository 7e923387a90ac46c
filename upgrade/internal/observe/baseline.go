package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/baseline"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// ReadBaseline finds the newest of the masters' copies of the latest upgrade's or update's baseline. It is nil if
// there is none. If the only copies cannot be read, the findings say why.
func (o *Observer) ReadBaseline(ctx context.Context, c *facts.Cluster) (newest *baseline.Baseline, faults diag.Findings) {
	operation := c.Journal.History().Of(journal.Conversion, journal.Upgrade, journal.Update).LastWorkedOn().ID
	if operation == "" {
		return nil, nil
	}
	for _, master := range c.Masters() {
		file := path.Join(host.NewWorkspace(nil, operation).Dir, baseline.FileName)
		var content bytes.Buffer
		var found *baseline.Baseline
		err := o.Conns[master.Name].Download(ctx, file, &content)
		if err == nil {
			found, err = baseline.Parse(content.Bytes())
		}
		fault := diag.Finding{Check: "baseline", Severity: diag.Error, Host: master.Name, File: file, Fix: "remove the file, and verify goes on without it"}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, baseline.ErrNewer):
			fault.Fix = "use the okdup that wrote it, or a newer one"
			fallthrough
		case err != nil:
			fault.Message = err.Error()
			faults = append(faults, fault)
		case newest == nil || found.Taken.After(newest.Taken):
			newest = found
		}
	}
	if newest != nil {
		return newest, nil
	}
	return nil, faults
}

// Sample reads how every workload stands, and asks the routers for the routes that pass a test.
func (o *Observer) Sample(ctx context.Context, c *facts.Cluster, asked func(route string) bool) (*baseline.Baseline, error) {
	sample := baseline.New()
	for _, resource := range []kube.Resource{
		kube.DeploymentConfigs, kube.Deployments, kube.DaemonSets, kube.ReplicationControllers,
		kube.ResourceOf("apps/v1", "StatefulSet", "statefulsets"), kube.ResourceOf("apps/v1", "ReplicaSet", "replicasets"),
	} {
		// DaemonSets count their pods in other fields than the other workloads do.
		found, err := kube.List[struct {
			Metadata kube.Meta
			Spec     struct{ Replicas int }
			Status   struct{ ReadyReplicas, NumberReady, DesiredNumberScheduled int }
		}](ctx, o.API, resource.In(""), nil)
		if err != nil {
			return nil, err
		}
		for _, w := range found {
			owned := slices.ContainsFunc(w.Metadata.OwnerReferences, func(owner kube.Owner) bool { return owner.Kind == "Deployment" || owner.Kind == "DeploymentConfig" })
			if !owned && w.Metadata.Annotations["openshift.io/deployment-config.name"] == "" {
				sample.Workloads = append(sample.Workloads, baseline.Workload{
					Name:  resource.Ref(w.Metadata.Namespace, w.Metadata.Name).String(),
					Ready: cmp.Or(w.Status.ReadyReplicas, w.Status.NumberReady), Wanted: cmp.Or(w.Spec.Replicas, w.Status.DesiredNumberScheduled),
				})
			}
		}
	}
	var err error
	sample.Routes, err = o.askRoutes(ctx, c, asked)
	return sample, err
}
