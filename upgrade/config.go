package upgrade

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// config is the inventory and the options, as they read for one release. It never changes.
type config struct {
	options  Options
	settings *settings.Settings
	examples examples.Set
	// limit is nil without --limit.
	limit map[string]bool
	// findings are those of the inventory and the options.
	findings diag.Findings
}

func (c *Client) read(options Options, wanted *release.Release) (*config, error) {
	inv := c.inventory
	flags, err := options.connection()
	if err != nil {
		return nil, err
	}
	s, findings := settings.Read(inv, flags, wanted)
	findings = append(findings, inv.Findings()...)
	if s == nil || s.Groups == nil {
		return nil, inv.Conceal(findings).Sorted()
	}
	c.secrets.Add(inv.Secrets()...)
	limit, err := matchLimit(inv, s, options.Limit)
	if err != nil {
		return nil, err
	}
	if err := options.override(s).Err(); err != nil {
		return nil, err
	}
	read := &config{options: options, settings: s, limit: limit, findings: findings}
	if wanted == release.Default {
		templates, faults := examples.Load(options.Examples, s.AddOns.TemplateFolders)
		read.examples, read.findings = templates, append(findings, faults...)
	}
	return read, nil
}

// override puts the flags in the place of the inventory's settings.
func (o Options) override(s *settings.Settings) (faults diag.Findings) {
	if o.MaxUnavailable != "" {
		faults = append(faults, s.Rollout.SetWindow(o.MaxUnavailable)...)
	}
	if o.WaitLimit > 0 {
		s.LimitWaits(o.WaitLimit)
	}
	if o.To != "" {
		faults = append(faults, s.AskFor(o.To)...)
	}
	if o.RepoURL != "" {
		faults = append(faults, s.UseMirror(o.RepoURL)...)
	}
	return faults
}

// narrowed is the same with the settings of a cluster that has been read, which know the listed hosts that are part of it.
func (c config) narrowed(cluster *facts.Cluster) *config {
	c.settings = cluster.Settings
	return &c
}

// reaches reports whether --limit leaves a host.
func (c *config) reaches(name string) bool { return c.limit == nil || c.limit[name] }

func (c *config) limited(h *facts.Host) bool { return c.reaches(h.Name) }

// aboutLimited drops the findings about hosts that --limit leaves out.
func (c *config) aboutLimited(findings diag.Findings) diag.Findings {
	return slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Host != "" && !c.reaches(f.Host) })
}

// isWorker reports whether the inventory has the host as a node, and as nothing else.
func (c *config) isWorker(name string) bool {
	return slices.ContainsFunc(c.settings.Hosts, func(h *settings.Host) bool { return h.Name == name && !h.Master && !h.Etcd })
}

func (c *config) waives(check string) bool { return slices.Contains(c.options.SkipChecks, check) }

// identity takes nil for a cluster that has not been read.
func (c *config) identity(cluster *facts.Cluster) Identity {
	var identity Identity
	if c.options.Lab != nil {
		identity.Lab = c.options.Lab.ID
	}
	if cluster != nil && len(cluster.Masters()) > 0 {
		identity.URL, identity.CA = cluster.PublicURL(), cluster.FirstMaster().Fingerprint()
	}
	return identity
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
	for _, h := range s.Listed {
		nodeGroups[h.Group] = append(nodeGroups[h.Group], inv.Host(h.Name))
	}
	hosts, err := inv.Match(pattern, nodeGroups)
	limit := map[string]bool{}
	for _, h := range hosts {
		limit[h.Name] = true
	}
	return limit, err
}
