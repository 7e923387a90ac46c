package lab

import (
	"github.com/okdup/okdup/internal/lab/gluster"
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
