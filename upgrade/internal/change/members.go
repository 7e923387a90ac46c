package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file changes etcd's list of members, through a member that is healthy.

// AwaitOpenPorts waits until the other members' hosts get through the firewall to a member that is yet to start.
type AwaitOpenPorts struct{ URLs []string }

func (AwaitOpenPorts) Describe() Description {
	return waitFor("until the other members get through to etcd's ports")
}

func (c AwaitOpenPorts) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		for _, peer := range env.survivors() {
			for _, address := range c.URLs {
				if err := env.reaches(ctx, peer, address); err != nil {
					return fmt.Errorf("%s does not get through to %s: %w", peer.Name, address, err)
				}
			}
		}
		return nil
	})
}

// reaches takes a refusal for the host's own answer. EL7's firewalls answer "no route to host", or not at all.
func (e *Env) reaches(ctx context.Context, from *facts.Host, address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	conn, err := e.Observer.Conns[from.Name].Dial(ctx, "tcp", parsed.Host)
	switch {
	case err == nil:
		return conn.Close()
	case strings.Contains(strings.ToLower(err.Error()), "connection refused"):
		return nil
	}
	return err
}

func (e *Env) survivors() []*facts.Host {
	return e.Cluster.Where(func(h *facts.Host) bool { return h.Etcd && h.Name != e.Host.Name })
}

// JoinEtcd makes the host a member without data, in the place of the one that it was. If it does not come up, it is removed again.
type JoinEtcd struct {
	Donor *facts.Host
	// Lost are the hosts whose entries have to go first, since etcd adds no member while another is unreachable.
	Lost []*facts.Host
	// Start starts the member, and Undo keeps it from starting again.
	Start, Undo []Change
}

func (c JoinEtcd) Describe() Description {
	description := Description{Action: "add", Target: "the host to etcd, and start its member; if that fails, remove it again"}
	for _, h := range c.Lost {
		description.Edits = append(description.Edits, "first remove the member that "+h.Name+" was")
	}
	return description
}

func (c JoinEtcd) Apply(ctx context.Context, env *Env) error {
	if c.joined(ctx, env) == nil {
		return nil
	}
	if err := c.add(ctx, env); err != nil {
		return err
	}
	err := applyAll(ctx, env, c.Start)
	if err == nil {
		err = env.Await(ctx, func(ctx context.Context) error { return c.joined(ctx, env) })
		err = env.withLog(ctx, env.withPodLogs(ctx, err, staticPod("etcd")), host.UnitLog(env.Host.EtcdUnit()))
	}
	if err == nil {
		return nil
	}
	if undoErr := c.undo(ctx, env); undoErr != nil {
		return fmt.Errorf("%w\nthe member could not be removed again: %w\nif etcd has lost its quorum by that: okdup restore --from-member", err, undoErr)
	}
	return fmt.Errorf("the member did not come up, and is removed from etcd again: %w", err)
}

// undo stops the member last: beside a single survivor, its removal needs its own vote.
func (c JoinEtcd) undo(ctx context.Context, env *Env) error {
	if err := c.remove(ctx, env); err != nil {
		return err
	}
	return applyAll(ctx, env, c.Undo)
}

func applyAll(ctx context.Context, env *Env, changes []Change) error {
	for _, c := range changes {
		if err := c.Apply(ctx, env); err != nil {
			return err
		}
	}
	return nil
}

// joined returns nil if the member is healthy, and in the donor's cluster.
func (c JoinEtcd) joined(ctx context.Context, env *Env) error {
	if err := env.serves(ctx, env.Host, facts.EtcdService); err != nil {
		return err
	}
	members, err := etcd.Members(ctx, env.Observer.EtcdAccess(c.Donor))
	if err == nil && !slices.ContainsFunc(members, func(m etcd.Member) bool { return m.Name == env.Host.Member.Name() }) {
		return fmt.Errorf("etcd on %s does not list the member", c.Donor.Name)
	}
	return err
}

// add goes on with an entry that an earlier run has added: beside a single survivor, etcd has no quorum until that member starts.
func (c JoinEtcd) add(ctx context.Context, env *Env) error {
	member := env.Host.Member
	unstarted := func(m etcd.Member) bool { return m.Name == "" && strings.Join(m.PeerURLs, ",") == member.PeerURLs() }
	members, err := etcd.Members(ctx, env.Observer.EtcdAccess(c.Donor))
	if err != nil || slices.ContainsFunc(members, unstarted) {
		return err
	}
	setAside := host.SetEtcdAside(member.DataDir(), member.Config.Get("ETCD_WAL_DIR"), "before-"+asideName("replace"))
	if err := c.undo(ctx, env); err != nil {
		return err
	}
	if err := env.run(ctx, setAside, 1); err != nil {
		return err
	}
	return c.until(ctx, env, func(members []etcd.Member) []string {
		if slices.ContainsFunc(members, unstarted) {
			return nil
		}
		return []string{"member", "add", member.Name(), "--peer-urls=" + member.PeerURLs()}
	})
}

func (c JoinEtcd) remove(ctx context.Context, env *Env) error {
	return c.until(ctx, env, func(members []etcd.Member) []string {
		for _, m := range members {
			owns := func(h *facts.Host) bool { return h.IsMember(m) }
			if slices.ContainsFunc(c.Lost, owns) && !slices.ContainsFunc(env.survivors(), owns) {
				return []string{"member", "remove", m.ID}
			}
		}
		return nil
	})
}

// until runs the etcdctl command that the list calls for, until it calls for none. etcd refuses such changes for some seconds after an election.
func (c JoinEtcd) until(ctx context.Context, env *Env, next func([]etcd.Member) []string) error {
	return env.Await(ctx, func(ctx context.Context) error {
		members, err := etcd.Members(ctx, env.Observer.EtcdAccess(c.Donor))
		args := next(members)
		if err != nil || args == nil {
			return err
		}
		_, err = env.Observer.Conns[c.Donor.Name].Run(ctx, host.Command(etcdctl(c.Donor, args...)...))
		return cmp.Or(err, errors.New("etcd's list does not show the change yet"))
	})
}

// EndEtcdPod stops the member's container, so that it has ended before its kubelet has noticed that the manifest is gone.
type EndEtcdPod struct{}

func (EndEtcdPod) Describe() Description {
	return Description{Action: "stop", Target: "etcd's container"}
}

func (EndEtcdPod) Apply(ctx context.Context, env *Env) error {
	pod := staticPod("etcd")
	return env.run(ctx, env.Host.RunsOn().Runtime.End(pod.Namespace, pod.Name), 2)
}
