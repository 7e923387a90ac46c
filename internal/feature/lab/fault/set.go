package fault

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/suggest"
)

// Placed is a fault in one lab.
type Placed struct {
	Fault
	// Host is an inventory name, or "" for a fault of the cluster. MendOn is where Mend runs.
	Host, MendOn string

	struck, mended atomic.Bool
}

func (p *Placed) String() string { return strings.TrimSuffix(p.Name+"@"+p.Host, "@") }

// Upgrades says whether the fault leaves a part of the cluster at 3.10.
func (p *Placed) Upgrades() bool { return p.upgrades }

// Struck says whether the fault has happened.
func (p *Placed) Struck() bool { return p.struck.Load() }

// NeedsMending says whether the fault has happened, and stays until Mend is run.
func (p *Placed) NeedsMending() bool { return p.Struck() && p.Mend != "" && !p.mended.Load() }

// Mended notes that Mend has been run.
func (p *Placed) Mended() { p.mended.Store(true) }

// SpecError is a NAME[@HOST] that the cluster cannot have.
type SpecError struct{ Spec, Problem string }

func (e *SpecError) Error() string { return fmt.Sprintf("fault %q: %s", e.Spec, e.Problem) }

// Set is the faults of one lab.
type Set struct {
	placed []*Placed
	// damaged holds a host's name and the name of each thing there that a standing fault touched.
	damaged sync.Map
	// struckLater is set once Strike has taken etcd down.
	struckLater atomic.Bool
}

// Choose reads each NAME or NAME@HOST.
func Choose(c *blueprint.Cluster, specs []string) (*Set, error) {
	all, set := All(), &Set{}
	for _, spec := range specs {
		placed, problem := place(all, c, spec)
		if problem != "" {
			return nil, &SpecError{spec, problem}
		}
		if slices.ContainsFunc(set.placed, func(p *Placed) bool { return p.String() == placed.String() }) {
			continue
		}
		if i := slices.IndexFunc(set.placed, (*Placed).Upgrades); i >= 0 && placed.upgrades {
			return nil, &SpecError{spec, fmt.Sprintf("it runs a part of the upgrade, and so does %s; choose one", set.placed[i])}
		}
		set.placed = append(set.placed, placed)
	}
	row := func(p *Placed) int { return slices.IndexFunc(all, func(f Fault) bool { return f.Name == p.Name }) }
	slices.SortStableFunc(set.placed, func(a, b *Placed) int { return row(a) - row(b) })
	return set, nil
}

func place(all []Fault, c *blueprint.Cluster, spec string) (placed *Placed, problem string) {
	name, host, hasHost := strings.Cut(spec, "@")
	var names, hosts []string
	for _, f := range all {
		names = append(names, f.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return nil, "there is no such fault; " + hint(name, names, "'okdup lab faults' lists them")
	}
	f := all[i]
	for _, h := range f.On.hosts(c) {
		hosts = append(hosts, h.Name)
	}
	choices := "it can be on " + strings.Join(slices.Sorted(slices.Values(hosts)), ", ")
	switch {
	case f.needs != nil && f.needs(c) != "":
		return nil, "it needs " + f.needs(c)
	case f.On == Cluster && hasHost:
		return nil, "it concerns the whole cluster, and takes no host"
	case f.On == Cluster:
	case len(hosts) == 0:
		return nil, "it needs a " + f.On.noun() + ", and the inventory has none"
	case !hasHost:
		host = hosts[0]
	case c.Host(host) == nil:
		return nil, fmt.Sprintf("the lab has no host named %q; %s", host, hint(host, hosts, choices))
	case !slices.Contains(hosts, host):
		return nil, fmt.Sprintf("%s is no %s; %s", host, f.On.noun(), choices)
	}
	placed = &Placed{Fault: f, Host: host, MendOn: host}
	if f.MendOnMaster {
		placed.MendOn = c.Masters()[0].Name
	}
	return placed, ""
}

func hint(word string, known []string, otherwise string) string {
	meant := suggest.Closest(word, known)
	if i := slices.IndexFunc(known, func(name string) bool { return strings.HasPrefix(name, word+".") }); i >= 0 {
		meant = known[i]
	}
	if meant == "" {
		return otherwise
	}
	return fmt.Sprintf("did you mean %q?", meant)
}

// All lists the faults in the order of the table.
func (s *Set) All() []*Placed { return slices.Clone(s.placed) }

// StopsEtcd says whether a fault has taken etcd down, so that no snapshot can come before the first change.
func (s *Set) StopsEtcd() bool {
	return s.struckLater.Load() || slices.ContainsFunc(s.placed, func(p *Placed) bool { return p.stopsEtcd })
}

// Damaged says whether a standing fault touched this file, unit or package of a host. With no host,
// name is an object's kind and key.
func (s *Set) Damaged(host, name string) bool {
	_, found := s.damaged.Load([2]string{host, name})
	return found
}

// Inject does the standing faults' damage to a healthy cluster, and sets the others' traps.
func (s *Set) Inject(ctx context.Context, site Site) error { return s.inject(ctx, site, s.placed...) }

// Strike puts a fault that takes etcd down into a lab that is in use.
func (s *Set) Strike(ctx context.Context, site Site, spec string) error {
	placed, problem := place(All(), site.Cluster, spec)
	if problem != "" {
		return &SpecError{spec, problem}
	}
	if !placed.stopsEtcd {
		return &SpecError{spec, "a lab can only start with it"}
	}
	s.struckLater.Store(true)
	return s.inject(ctx, site, placed)
}

func (s *Set) inject(ctx context.Context, site Site, faults ...*Placed) error {
	if len(faults) == 0 {
		return nil
	}
	var noting atomic.Bool
	note := func(host, name string) {
		if noting.Load() {
			s.damaged.Store([2]string{host, name}, true)
		}
	}
	for name, m := range site.Machines {
		defer m.Events.OnChange(func(c event.Change) { note(name, c.Name) })()
	}
	site.Store.OnWrite(func(e apiserver.Event) {
		if e.User.Name == apiserver.Admin.Name {
			note("", e.Object.Kind()+" "+e.Object.Key())
		}
	})
	defer noting.Store(false)
	for _, placed := range faults {
		noting.Store(placed.Kind != Once && !placed.upgrades)
		stage := &scene{Site: site, ctx: ctx, placed: placed, admin: site.Store.As(apiserver.Admin)}
		if err := placed.inject(stage.on(site.Cluster.Host(placed.Host))); err != nil {
			return fmt.Errorf("the lab could not put in the fault %s: %w", placed, err)
		}
		if placed.Kind != Once {
			placed.struck.Store(true)
		}
	}
	return nil
}
