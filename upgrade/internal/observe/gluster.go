package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/gluster"
)

// queryLimit is far more than a query takes, even of a volume with much to heal.
const queryLimit = 10 * time.Minute

// readBricks assumes that the bricks run, unless pgrep finds none. pgrep also sees into containers.
func readBricks(ctx context.Context, conn *remote.Host, h *facts.Host) {
	if h.Storage() {
		_, err := conn.Run(ctx, remote.Command{Args: []string{"pgrep", "-x", "glusterd|glusterfsd"}, ReadOnly: true})
		exit, exited := errors.AsType[*remote.ExitError](err)
		h.BricksAway = exited && exit.Code == 1
	}
}

// Pool is a set of GlusterFS servers, any of which can be asked about its volumes.
type Pool struct {
	Name    string
	servers []glusterServer
}

// glusterServer is the host to run on, and the command that leads to gluster, if any.
type glusterServer struct {
	host string
	via  remote.Command
}

// Pools finds the pools among these pods, and among the nodes' own services.
func Pools(c *facts.Cluster, pods []kube.Pod) []Pool {
	var pools []Pool
	add := func(name string, server glusterServer, preferred bool) {
		i := slices.IndexFunc(pools, func(pool Pool) bool { return pool.Name == name })
		if i < 0 {
			i, pools = len(pools), append(pools, Pool{Name: name})
		}
		if preferred {
			pools[i].servers = slices.Insert(pools[i].servers, 0, server)
		} else {
			pools[i].servers = append(pools[i].servers, server)
		}
	}
	for i := range pods {
		if pod := &pods[i]; facts.ServesBricks(pod) {
			name := pod.Metadata.Namespace + "/" + cmp.Or(pod.Controller().Name, pod.Metadata.Name)
			add(name, glusterServer{c.FirstMaster().Name, Command(c.FirstMaster(), facts.OC("exec", "-n", pod.Metadata.Namespace, pod.Metadata.Name, "--")...)}, pod.Ready())
		}
	}
	// Which services form a pool is not known, so each is asked for itself.
	for _, h := range c.Nodes() {
		if unit := h.Units[facts.GlusterUnit]; unit.Running() || h.Storage() && unit.FileState == "enabled" {
			add(h.Name, glusterServer{host: h.Name}, true)
		}
	}
	return pools
}

// HealWatch asks pools again and again. It does not ask again about a volume that was healed: a query
// takes seconds, and a volume in use has an entry now and then, so many would never be clean at once.
type HealWatch struct {
	observer *Observer
	healed   sync.Map
}

// WatchHeals starts with no volume known to be healed.
func (o *Observer) WatchHeals() *HealWatch { return &HealWatch{observer: o} }

// Ask uses the first of the pool's servers that answers.
func (w *HealWatch) Ask(ctx context.Context, pool Pool) facts.PoolHealth {
	health := facts.PoolHealth{Pool: pool.Name}
	for _, server := range pool.servers {
		output, err := w.gluster(ctx, server, "volume", "info")
		var volumes []gluster.Volume
		if err == nil {
			volumes, err = gluster.ParseVolumes(output)
		}
		if err == nil {
			return facts.PoolHealth{Pool: pool.Name, Volumes: w.heals(ctx, pool, server, volumes)}
		}
		health.Err = cmp.Or(health.Err, err)
	}
	return health
}

func (w *HealWatch) heals(ctx context.Context, pool Pool, server glusterServer, volumes []gluster.Volume) []facts.VolumeHealth {
	volumes = slices.DeleteFunc(volumes, func(v gluster.Volume) bool { return !v.Started })
	results := make([]facts.VolumeHealth, len(volumes))
	var group errgroup.Group
	group.SetLimit(4)
	for i, volume := range volumes {
		result, key := &results[i], [2]string{pool.Name, volume.Name}
		result.Volume = volume
		if _, healed := w.healed.Load(key); healed || !volume.Redundant {
			continue
		}
		group.Go(func() error {
			output, err := w.gluster(ctx, server, "volume", "heal", volume.Name, "info")
			heal, unreadable := gluster.ParseHeal(output)
			result.Err = cmp.Or(err, unreadable, heal.Err())
			if result.Err == nil {
				w.healed.Store(key, true)
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is in its result
	return results
}

func (w *HealWatch) gluster(ctx context.Context, server glusterServer, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queryLimit, errors.New("gluster did not answer"))
	defer cancel()
	result, err := w.observer.Conns[server.host].Run(ctx, remote.Command{Args: slices.Concat(server.via.Args, []string{"gluster"}, args), Label: server.via.Label, ReadOnly: true})
	if _, failed := errors.AsType[*remote.ExitError](err); failed {
		err = fmt.Errorf("gluster %s failed: %.200s", strings.Join(args, " "), strings.Join(strings.Fields(string(result.Stdout)+" "+string(result.Stderr)), " "))
	}
	return string(result.Stdout), err
}

// poolHealth asks each pool a few times, since entries that come and go are the writes of the moment.
func (o *Observer) poolHealth(ctx context.Context, c *facts.Cluster) (all []facts.PoolHealth) {
	const looks = 3
	watch := o.WatchHeals()
	for _, pool := range Pools(c, c.API.Pods) {
		health := watch.Ask(ctx, pool)
		for look := 1; look < looks && health.Fault() != nil; look++ {
			health = watch.Ask(ctx, pool)
		}
		all = append(all, health)
	}
	return all
}
