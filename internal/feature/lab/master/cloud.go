package master

import (
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/cloud"
)

// startCloud starts the provider that the process's own arguments name.
func (pl *Plane) startCloud(p *process, arguments map[string][]string) error {
	last := func(name string) string { return append([]string{""}, arguments[name]...)[len(arguments[name])] }
	if last("cloud-provider") == "" && pl.Cluster.CloudProvider != "" {
		pl.Log.Record(audit.CloudLost, p.host.Name, "the master started without the provider %s, so no volume is attached or made", pl.Cluster.CloudProvider)
	}
	return cloud.Start(p.Process, pl.Cluster, last("cloud-provider"), last("cloud-config"))
}
