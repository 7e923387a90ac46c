package upgrade

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// session is one call of the Client. Whatever the call learns or switches on ends with it.
type session struct {
	*Client
	// config is read anew if the cluster turns out to run another release than the inventory names.
	*config
	observer *observe.Observer
	// releaseFor picks the release that the inventory is read for, or nil to leave that as it is.
	releaseFor func(*facts.Cluster) *release.Release
	// needsOnly, unless it is nil, lists the only workers that have to be readable.
	needsOnly []string
	// scratch lists the local files that end with the session.
	scratch []string
}

// newSession takes lenient for a call that does not build on the hosts' configuration, and so passes over a broken one.
func (c *Client) newSession(lenient bool) *session {
	s := c.opened.settings
	observer := &observe.Observer{
		Product: s.Product, Prefix: s.Prefix, Lenient: lenient,
		Conns: c.conns, Forks: c.forks, Log: c.log, Secrets: c.secrets, API: kube.NewClient(c.log),
	}
	for _, h := range s.Hosts {
		if h.Master {
			observer.Masters = append(observer.Masters, h.Name)
		}
	}
	fresh := &session{Client: c, config: c.opened, observer: observer}
	fresh.readFor(operation.Request{Command: operation.Status})
	return fresh
}

// sessionFor is the session of a command that plans or changes.
func (c *Client) sessionFor(cmd command) *session {
	s := c.newSession(cmd.kind == operation.Rollback || cmd.kind == operation.Backup || cmd.kind == operation.Remove)
	switch {
	case cmd.kind == operation.Remove || cmd.kind.Recovers():
		s.needsOnly = []string{}
	case cmd.kind.NamesHosts():
		s.needsOnly = append([]string{}, cmd.hosts...)
	}
	return s
}

// readFor has the session read the inventory as a request needs it.
func (s *session) readFor(request operation.Request) {
	s.releaseFor = func(cluster *facts.Cluster) *release.Release { return operation.ReleaseFor(cluster, request) }
}

// offlineSession is for what works without a cluster. It goes by the inventory's pins.
func (c *Client) offlineSession() *session { return c.newSession(false) }

func (s *session) close() {
	s.observer.Close()
	for _, file := range s.scratch {
		os.Remove(file)
	}
}

func (s *session) masters() (masters []*remote.Host) {
	for _, name := range s.observer.Masters {
		masters = append(masters, s.conns[name])
	}
	return masters
}

var notConnected = diag.Findings{{
	Check: "connection", Severity: diag.Error, Blocking: true,
	Message: "okdup did not connect, because of errors in the connection settings", Fix: "correct those first",
}}

// observeAny returns the facts of the hosts that could be read, and findings about the others.
func (s *session) observeAny(ctx context.Context) (*facts.Cluster, diag.Findings, error) {
	if s.unreachable {
		return nil, notConnected, nil
	}
	cluster, err := s.observer.Hosts(ctx, s.settings)
	if err == nil {
		cluster, err = s.followRelease(cluster)
	}
	if err != nil {
		return nil, nil, err
	}
	s.config = s.narrowed(cluster)
	cluster = s.observer.Objects(ctx, cluster)
	return cluster.Only((*facts.Host).Readable), checks.Readable(cluster), ctx.Err()
}

// observe is observeAny, but gives no facts unless every master and the journal could be read.
func (s *session) observe(ctx context.Context) (*facts.Cluster, diag.Findings, error) {
	cluster, unreadable, err := s.observeAny(ctx)
	if err != nil || cluster == nil || cluster.JournalErr != nil || slices.ContainsFunc(cluster.Settings.Hosts, func(h *settings.Host) bool { return h.Master && cluster.Host(h.Name) == nil }) {
		return nil, unreadable, err
	}
	return cluster, s.spareUnneeded(unreadable), nil
}

// spareUnneeded makes warnings of the findings about workers that the command does not need.
func (s *session) spareUnneeded(unreadable diag.Findings) diag.Findings {
	for i, f := range unreadable {
		if s.needsOnly != nil && s.isWorker(f.Host) && !slices.Contains(s.needsOnly, f.Host) {
			unreadable[i].Severity, unreadable[i].Blocking = diag.Warning, false
		}
	}
	return unreadable
}

// followRelease has the inventory read for the release that the cluster turns out to run, or to be on its way to.
func (s *session) followRelease(cluster *facts.Cluster) (*facts.Cluster, error) {
	wanted := s.releaseFor(cluster)
	if wanted == nil || wanted == s.settings.Release {
		return cluster, nil
	}
	read, err := s.read(s.options, wanted)
	if err != nil {
		return nil, err
	}
	s.config = read
	return cluster.WithSettings(read.settings), nil
}

// nextReleaseOf is the cluster with the inventory as it reads for the next release, and the findings of that. It
// is nil unless the request leads past the present one.
func (s *session) nextReleaseOf(cluster *facts.Cluster) (*facts.Cluster, *config) {
	if !s.settings.Wanted.After(s.settings.Release) {
		return nil, nil
	}
	// The same inventory and options have been read, and none of their errors depends on the release.
	read, _ := s.read(s.options, s.settings.Release.Next())
	next := cluster.WithSettings(read.settings).WithJournal(journal.State{})
	return next.WithAPI(cluster.API, cluster.APIErr), read
}

// quick takes a light look, and fails with diag.Findings if the way to the hosts is in doubt.
func (s *session) quick(ctx context.Context, depth observe.Depth) (*facts.Quick, *kube.Client, error) {
	if s.unreachable {
		return nil, nil, s.applyWaivers(s.findings, notConnected)
	}
	q, api := s.observer.Quick(ctx, s.settings, depth)
	whole := depth == observe.AllWorkers
	if whole {
		var err error
		if q.Cluster, err = s.followRelease(q.Cluster); err != nil {
			return nil, nil, err
		}
	}
	s.config = s.narrowed(q.Cluster)
	q.Unread = q.Where(func(h *facts.Host) bool { return !h.Readable() })
	q.Cluster = q.Only((*facts.Host).Readable)
	if whole && q.API != nil && len(q.Unread) == 0 {
		q.Cluster = q.WithAPI(q.API, nil)
	}
	return q, api, ctx.Err()
}

// request is what the options ask of a command.
func (s *session) request(command operation.Command) operation.Request {
	return operation.Request{Command: command, Limit: s.limit, Now: time.Now(), Options: steps.Options{
		ForceDrain: s.options.ForceDrain, Reboot: s.options.Reboot, Examples: s.examples, Ansible: s.ansible,
		SnapshotOptional: s.waives("snapshot"), HealOptional: s.waives(checks.GlusterHealth), EvictedOptional: s.waives(change.EvictedWaiver),
	}}
}

// nextOperation is the operation that "okdup apply" would run, for a command that changes nothing.
func (s *session) nextOperation(cluster *facts.Cluster) *operation.Operation {
	op, _ := operation.Select(cluster, s.request(operation.Apply)) // the refusals are for a plan to report
	return op
}

func (s *session) checkInput(op *operation.Operation, v *target.View) checks.Input {
	return checks.Input{View: v, Options: op.Options, Chosen: op.Chosen, Cures: op.Cures, Inventory: s.inventory, OwnBoot: ownBoot(), Now: time.Now()}
}

// ownBoot is empty on a system that has no boot id, and so is none of the cluster's hosts.
func ownBoot() string {
	id, _ := os.ReadFile(facts.BootIDFile)
	return strings.TrimSpace(string(id))
}

// applyWaivers joins findings for the operator: with the waivers applied, every secret hidden, and in order.
func (s *session) applyWaivers(lists ...diag.Findings) diag.Findings {
	all := slices.Concat(lists...).Waive(s.options.SkipChecks)
	for i := range all {
		all[i].Message, all[i].Fix = s.secrets.Redact(all[i].Message), s.secrets.Redact(all[i].Fix)
	}
	return all.Sorted()
}
