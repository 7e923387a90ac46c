// Package gluster simulates GlusterFS: bricks that serve while their host's glusterd runs, and that
// have to heal after they were away.
package gluster

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const (
	// healTime is how long, in simulated time, a brick takes to catch up.
	healTime = 8 * time.Minute
	// DatabaseVolume is heketi's, which every pool has.
	DatabaseVolume = "heketidbstorage"
	identityFile   = "/var/lib/glusterd/glusterd.info"
)

// Pool is one trusted storage pool.
type Pool struct {
	blueprint.GlusterPool
	log *audit.Log

	mu      sync.Mutex
	volumes []*volume
	// servers is keyed by address. One that has no entry has never been away.
	servers  map[string]*server
	onReturn func()
}

type server struct {
	down     bool
	healedAt time.Time
}

type volume struct {
	name             string
	bricks           []string
	spread, stopped  bool
	selfHealDisabled bool
}

// NewPool makes a volume on each run of three servers, and one that is stopped.
func NewPool(described blueprint.GlusterPool, log *audit.Log) *Pool {
	p := &Pool{GlusterPool: described, log: log, servers: map[string]*server{}}
	replicas := min(3, len(p.Addresses))
	for i := range len(p.Addresses) - replicas + 1 {
		p.volumes = append(p.volumes, &volume{name: fmt.Sprint("vol_", i), bricks: p.Addresses[i : i+replicas], spread: replicas == 1})
	}
	p.volumes[0].name = DatabaseVolume
	p.volumes = append(p.volumes, &volume{name: "vol_retired", bricks: p.Addresses[:replicas], spread: replicas == 1, stopped: true})
	return p
}

// Register gives a member's machine the code of glusterd and gluster.
func (p *Pool) Register(h *blueprint.Host, m *machine.Machine) {
	m.Register("glusterd", func(process *proc.Process) int { return p.serve(process, h) })
	m.Register("gluster", proc.Abrupt(func(process *proc.Process) int { return p.command(process, h) }))
}

// Files are the programs, as the package and the image bring them.
func Files() []vfs.Entry {
	return []vfs.Entry{proc.Binary("/usr/sbin/glusterd", "glusterd", "3.12.6"), proc.Binary("/usr/sbin/gluster", "gluster", "3.12.6")}
}

// DisableSelfHeal leaves the database volume with entries that do not heal.
func (p *Pool) DisableSelfHeal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.volumes[0].selfHealDisabled = true
}

// AddUnreplicated adds a volume that keeps each file on one brick.
func (p *Pool) AddUnreplicated(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.volumes = append(p.volumes, &volume{name: name, bricks: p.Addresses, spread: true})
}

// OnReturn has act called each time that a server is about to come back.
func (p *Pool) OnReturn(act func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onReturn = act
}

func (p *Pool) serve(process *proc.Process, h *blueprint.Host) int {
	if !process.FS.Exists(identityFile) {
		if err := process.FS.Put(vfs.File(identityFile, 0o600, "UUID="+h.IP+"\n")); err != nil {
			return process.Fail(1, "%v", err)
		}
	}
	p.mu.Lock()
	returning, act := p.servers[h.IP] != nil, p.onReturn
	p.mu.Unlock()
	if returning && act != nil {
		act()
	}
	if returning {
		p.mu.Lock()
		p.servers[h.IP] = &server{healedAt: time.Now().Add(process.Kernel.Clock.Scaled(healTime))}
		p.mu.Unlock()
	}
	process.AtExit(func() { p.leave(h) })
	return proc.Daemon(process)
}

// leave records the loss of a server whose copies were needed.
func (p *Pool) leave(h *blueprint.Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, v := range p.volumes {
		if v.stopped || v.spread || !slices.Contains(v.bricks, h.IP) {
			continue
		}
		if v.selfHealDisabled || slices.ContainsFunc(v.bricks, func(other string) bool { return other != h.IP && p.behind(other) }) {
			p.log.Record(audit.StorageDegraded, h.Name, "its brick of %s stopped while another was away or not yet healed", v.name)
		}
	}
	p.servers[h.IP] = &server{down: true}
}

func (p *Pool) down(address string) bool { return p.servers[address] != nil && p.servers[address].down }

func (p *Pool) behind(address string) bool {
	s := p.servers[address]
	return s != nil && (s.down || time.Now().Before(s.healedAt))
}
