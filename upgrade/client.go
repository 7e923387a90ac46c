// Package upgrade takes an OKD 3.9 cluster to 3.10: it plans, applies, verifies, backs up and rolls back.
//
// The procedure is the list in internal/steps/procedure.go. docs/architecture.md explains the parts.
package upgrade

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// defaultForks is the number that Red Hat advises for openshift-ansible.
const defaultForks = 20

// Options are a Request, and what a plan never stores.
type Options struct {
	Request
	Password, BecomePassword string
	AcceptNewHostKeys        bool
	// Forks is how many hosts are read or prepared at once. Zero leaves it to ansible.cfg, or means 20.
	// It is lowered to fit the limit on open files.
	Forks int
	// WaitLimit, unless it is zero, also ends the waits that have a limit of their own, such as a drain.
	WaitLimit time.Duration
	// Lab replaces the way to every host, if it is not nil.
	Lab *Lab
	// Prompt is nil when there is nobody to ask.
	Prompt Prompter
	// Keyring asks for and keeps vault passwords. It may be nil if none is to be typed.
	Keyring *inventory.Keyring
	// Log gets a line for every command, request and event, without secrets. It may be nil.
	Log io.Writer
}

// Prompter asks the operator about host keys and passphrases. It must be safe for concurrent use.
type Prompter interface {
	Confirm(ctx context.Context, question string) (bool, error)
	Secret(ctx context.Context, prompt string) (string, error)
}

// Lab is a simulated cluster on loopback.
type Lab struct {
	ID string
	// PrivateKey is root's, in PEM.
	PrivateKey []byte
	// Hosts is keyed by inventory name.
	Hosts map[string]LabHost
}

// LabHost is one SSH server of a Lab. HostKey is in the form of an authorized_keys line.
type LabHost struct{ Address, HostKey string }

// Client works on the cluster of one inventory. Its methods are not for concurrent use.
type Client struct {
	options   Options
	inventory *inventory.Inventory
	settings  *settings.Settings
	procedure []steps.Stage
	examples  examples.Set
	ansible   *hook.Ansible
	// limit is nil without --limit.
	limit map[string]bool
	// findings are those of the inventory and the options.
	findings diag.Findings
	// unreachable is set when it is in doubt where the inventory's hosts are, or how to log in.
	unreachable bool

	secrets  *remote.Redactor
	pool     *remote.Pool
	observer *facts.Observer

	// Tests replace these, to cut a run short at a write and to outlast a lock.
	aroundWrite func(write func() error) error
	lockSilence time.Duration
}

// Open reads the inventory, and connects to nothing yet. It fails, with diag.Findings, only if the
// inventory describes no cluster; a plan reports its other faults together with the cluster's.
func Open(options Options) (*Client, error) {
	inv, err := inventory.Load(inventory.Options{
		Paths: append([]string{options.Inventory}, options.MoreInventories...), ExtraVars: options.ExtraVars, VaultIDs: options.VaultIDs, Keyring: options.Keyring,
	})
	if err != nil {
		return nil, err
	}
	options.Inventory, options.MoreInventories, options.VaultIDs = inv.Path(), inv.Paths()[1:], inv.VaultIDs()
	c := &Client{options: options, inventory: inv, procedure: steps.To310, secrets: &remote.Redactor{}, lockSilence: lockSilence}
	c.aroundWrite = func(write func() error) error { return write() }
	flags, err := options.connection()
	if err != nil {
		return nil, err
	}
	// So far only the connection's variables have been read, so any error is about them.
	for _, h := range slices.Concat(inv.Hosts("masters"), inv.Hosts("etcd"), inv.Hosts("nodes")) {
		h.Connection(flags)
	}
	c.unreachable = options.Lab == nil && inv.Findings().Err() != nil

	if _, err := c.readSettings(string(nodegroup.ReleaseOf(inv))); err != nil {
		return nil, err
	}
	c.ansible = c.newAnsible(inv)
	if err := c.connect(min(cmp.Or(options.Forks, inv.Forks(), defaultForks), remote.MostHosts())); err != nil {
		return nil, err
	}
	return c, nil
}

// readSettings reads the inventory and the options for a release. That is the inventory's own, until the
// cluster says otherwise.
func (c *Client) readSettings(release string) (*settings.Settings, error) {
	inv, options := c.inventory, c.options
	flags, err := options.connection()
	if err != nil {
		return nil, err
	}
	c.settings, c.findings = settings.ReadFor(inv, flags, release)
	if c.findings = append(c.findings, inv.Findings()...); c.settings == nil || c.settings.Groups == nil {
		return nil, inv.Conceal(c.findings).Sorted()
	}
	c.secrets.Add(inv.Secrets()...)
	if c.limit, err = matchLimit(inv, c.settings, options.Limit); err != nil {
		return nil, err
	}
	if options.MaxUnavailable != "" {
		if err := c.settings.Rollout.SetWindow(options.MaxUnavailable).Err(); err != nil {
			return nil, err
		}
	}
	if options.WaitLimit > 0 {
		c.settings.LimitWaits(options.WaitLimit)
	}
	if options.To != "" {
		if err := c.settings.AskFor(options.To).Err(); err != nil {
			return nil, err
		}
	}
	if options.RepoURL != "" {
		if err := c.settings.UseMirror(options.RepoURL).Err(); err != nil {
			return nil, err
		}
	}
	var faults diag.Findings
	c.examples, faults = examples.Load(options.Examples, c.settings.AddOns.TemplateFolders)
	c.findings = append(c.findings, faults...)
	return c.settings, nil
}

// assumeUpgrade is for what works offline, and knows only the way from 3.9 to 3.10.
func (c *Client) assumeUpgrade() {
	if c.settings.Release == settings.To {
		return
	}
	// Nothing that fails there depends on the release, and Open has been through it.
	c.observer.Settings, _ = c.readSettings(settings.To)
	for i, f := range c.findings {
		if f.Check == "version-pin" {
			c.findings[i].Fix += "; if the cluster runs " + settings.Last + " already, use 'okdup render', or plan without --offline"
		}
	}
}

// Close ends every connection.
func (c *Client) Close() {
	c.observer.Close()
	c.pool.Close()
}

// matchLimit also takes the names of node groups, where the inventory has no group or host of that name.
func matchLimit(inv *inventory.Inventory, s *settings.Settings, pattern string) (map[string]bool, error) {
	if pattern == "" {
		return nil, nil
	}
	nodeGroups := map[string][]*inventory.Host{}
	for _, name := range s.Groups.Names() {
		nodeGroups[name] = nil
	}
	for _, h := range s.Hosts {
		nodeGroups[h.Group] = append(nodeGroups[h.Group], inv.Host(h.Name))
	}
	hosts, err := inv.Match(pattern, nodeGroups)
	limit := map[string]bool{}
	for _, h := range hosts {
		limit[h.Name] = true
	}
	return limit, err
}

// connect prepares the connections, each of which is made on first use.
func (c *Client) connect(forks int) error {
	log := &sharedLog{to: c.options.Log, secrets: c.secrets}
	c.pool = remote.NewPool(remote.Options{Log: log, Redactor: c.secrets, AcceptNewHostKeys: c.options.AcceptNewHostKeys, Prompt: c.options.Prompt})
	c.observer = &facts.Observer{Settings: c.settings, ReadSettings: c.readSettings, Conns: map[string]*remote.Host{}, Forks: forks, Log: log, Secrets: c.secrets, API: kube.NewClient(log)}
	var missing diag.Findings
	for _, h := range c.settings.Hosts {
		way := h.Connection
		c.secrets.Add(way.Password, way.BecomePassword)
		target := remote.Target{
			Name: h.Name, Address: way.Address, Port: way.Port, User: way.User, PrivateKeyFile: way.PrivateKeyFile, Password: way.Password,
			Local: way.Local, Become: way.Become, BecomeUser: way.BecomeUser, BecomePassword: way.BecomePassword, SSHArgs: way.SSHArgs, Timeout: way.Timeout,
		}
		if lab := c.options.Lab; lab != nil {
			server, found := lab.Hosts[h.Name]
			if !found {
				missing = append(missing, diag.Finding{Check: "lab", Severity: diag.Error, Host: h.Name, Message: "the lab has no such host", Fix: "start the lab from this inventory"})
			}
			target.Pinned = &remote.Pinned{Address: server.Address, PrivateKey: lab.PrivateKey, HostKey: server.HostKey}
		}
		c.observer.Conns[h.Name] = c.pool.Host(target)
	}
	return missing.Err()
}

// sharedLog lets every goroutine write whole entries, with secrets hidden.
type sharedLog struct {
	mu      sync.Mutex
	to      io.Writer
	secrets *remote.Redactor
}

func (l *sharedLog) Write(entry []byte) (int, error) {
	if l.to == nil {
		return len(entry), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := io.WriteString(l.to, l.secrets.Redact(string(entry)))
	return len(entry), err
}
