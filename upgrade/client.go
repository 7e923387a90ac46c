// Package upgrade upgrades and updates an OKD cluster, and changes its node groups: it plans, applies, verifies, backs up and rolls back.
//
// It holds the client, the documents and the run. What a run does is in internal/operation. docs/architecture.md explains the parts.
package upgrade

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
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

// Client works on the cluster of one inventory. It keeps only its connections from one call to the next.
// Its methods are not for concurrent use.
type Client struct {
	inventory *inventory.Inventory
	// opened is the inventory as it reads for its own release.
	opened  *config
	ansible *hook.Ansible
	// unreachable is set when it is in doubt where the inventory's hosts are, or how to log in.
	unreachable bool

	secrets *remote.Redactor
	log     io.Writer
	pool    *remote.Pool
	conns   map[string]*remote.Host
	forks   int

	// Tests replace these, to cut a run short at a write, to outlast a lock, and to leave a step out.
	aroundWrite func(write func() error) error
	lockSilence time.Duration
	amendStages func([]steps.Stage) []steps.Stage
}

// Open reads the inventory, and connects to nothing yet. It fails, with diag.Findings, only if the
// inventory describes no cluster; a plan reports its other faults together with the cluster's.
func Open(options Options) (*Client, error) {
	c, err := load(&options)
	if err != nil {
		return nil, err
	}
	c.opened, err = c.read(options, nodegroup.ReleaseOf(c.inventory))
	if err != nil {
		return nil, err
	}
	return c.ready()
}

// load reads the inventory's files, and completes the options with what those say.
func load(options *Options) (*Client, error) {
	inv, err := inventory.Load(inventory.Options{
		Paths: append([]string{options.Inventory}, options.MoreInventories...), ExtraVars: options.ExtraVars, VaultIDs: options.VaultIDs, Keyring: options.Keyring,
	})
	if err != nil {
		return nil, err
	}
	options.Inventory, options.MoreInventories, options.VaultIDs = inv.Path(), inv.Paths()[1:], inv.VaultIDs()
	c := &Client{inventory: inv, secrets: &remote.Redactor{}, lockSilence: lockSilence}
	c.aroundWrite = func(write func() error) error { return write() }
	c.amendStages = func(stages []steps.Stage) []steps.Stage { return stages }
	flags, err := options.connection()
	if err != nil {
		return nil, err
	}
	// So far only the connection's variables have been read, so any error is about them.
	for _, h := range slices.Concat(inv.Hosts("masters"), inv.Hosts("etcd"), inv.Hosts("nodes")) {
		h.Connection(flags)
	}
	c.unreachable = options.Lab == nil && inv.Findings().Err() != nil
	c.forks = min(cmp.Or(options.Forks, inv.Forks(), defaultForks), remote.MostHosts())
	return c, nil
}

// ready completes a client whose inventory has been read.
func (c *Client) ready() (*Client, error) {
	c.ansible = c.newAnsible()
	if c.pool != nil {
		return c, nil
	}
	if err := c.connect(c.opened.options, c.opened.settings.Listed); err != nil {
		return nil, err
	}
	return c, nil
}

// Close ends every connection.
func (c *Client) Close() { c.pool.Close() }

// connect prepares the connections, each of which is made on first use.
func (c *Client) connect(options Options, hosts []*settings.Host) error {
	locked := &lockedLog{to: cmp.Or(options.Log, io.Discard)}
	c.log = &sharedLog{locked, c.secrets}
	c.pool = remote.NewPool(remote.Options{Log: locked, Redactor: c.secrets, AcceptNewHostKeys: options.AcceptNewHostKeys, Prompt: options.Prompt})
	c.conns = map[string]*remote.Host{}
	var missing diag.Findings
	for _, h := range hosts {
		way := h.Connection
		c.secrets.Add(way.Password, way.BecomePassword)
		target := remote.Target{
			Name: h.Name, Address: way.Address, Port: way.Port, User: way.User, PrivateKeyFile: way.PrivateKeyFile, Password: way.Password,
			Local: way.Local, Become: way.Become, BecomeUser: way.BecomeUser, BecomePassword: way.BecomePassword, SSHArgs: way.SSHArgs, Timeout: way.Timeout,
		}
		if lab := options.Lab; lab != nil {
			server, found := lab.Hosts[h.Name]
			if !found {
				missing = append(missing, diag.Finding{Check: "lab", Severity: diag.Error, Host: h.Name, Message: "the lab has no such host", Fix: "start the lab from this inventory"})
			}
			target.Pinned = &remote.Pinned{Address: server.Address, PrivateKey: lab.PrivateKey, HostKey: server.HostKey}
		}
		c.conns[h.Name] = c.pool.Host(target)
	}
	return missing.Err()
}

// lockedLog lets every goroutine write whole entries.
type lockedLog struct {
	mu sync.Mutex
	to io.Writer
}

func (l *lockedLog) Write(entry []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.to.Write(entry)
}

// sharedLog also hides secrets, for those who do not do that themselves.
type sharedLog struct {
	*lockedLog
	secrets *remote.Redactor
}

func (l *sharedLog) Write(entry []byte) (int, error) {
	_, err := l.lockedLog.Write([]byte(l.secrets.Redact(string(entry))))
	return len(entry), err
}
