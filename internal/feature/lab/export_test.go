package lab

import (
	"context"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// Inject puts a standing fault into the running lab, which is now as cluster describes it. The fault must
// need neither the mirror, the registry nor a GlusterFS pool, since the lab does not keep those at hand.
func (l *Lab) Inject(ctx context.Context, cluster *blueprint.Cluster, spec string) error {
	set, err := fault.Choose(cluster, []string{spec})
	if err != nil {
		return err
	}
	disk := l.machines[cluster.Masters()[0].Name].FS
	certificate, err := disk.ReadFile("/etc/origin/master/ca.crt")
	if err != nil {
		return err
	}
	key, err := disk.ReadFile("/etc/origin/master/ca.key")
	if err != nil {
		return err
	}
	ca, err := pki.LoadCA(certificate, key)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, l.bootLimit())
	defer cancel()
	err = set.Inject(ctx, fault.Site{
		Cluster: cluster, Store: l.store, Machines: l.machines, Etcd: l.plane.Etcd, CA: ca,
		Await: func(pending func() string) error { return l.await(ctx, pending) }, Unsettled: l.workloadNotReady,
	})
	// That fault acts when a host begins to serve SSH, which this one does already.
	if placed := set.All()[0]; placed.Name == "connection" {
		l.machines[placed.Host].Close()
	}
	l.plane.Settle()
	return err
}
