package lab

import (
	"github.com/okdup/okdup/internal/feature/lab/gluster"
	"github.com/okdup/okdup/internal/feature/lab/servicecatalog"
)

// addPools must come before the hosts start anything.
func (l *Lab) addPools() (pools []*gluster.Pool) {
	for _, described := range l.cluster.Gluster {
		pool := gluster.NewPool(described, l.plane.Log)
		for _, h := range described.Hosts {
			pool.Register(h, l.machines[h.Name])
		}
		pools = append(pools, pool)
	}
	return pools
}

func (l *Lab) watchCatalog() {
	if l.cluster.Catalog {
		stop := servicecatalog.Start(l.store, l.plane.Log)
		l.closers = append(l.closers, func() error { stop(); return nil })
	}
}
