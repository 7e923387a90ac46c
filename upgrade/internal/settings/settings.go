// Package settings reads from an inventory what the upgrade needs to know.
package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
)

// Settings is the wanted state. Cluster-wide values are the first master's.
type Settings struct {
	// Release is the one that the inventory has been read for.
	Release *release.Release
	// Wanted is the release that --to or the inventory's pins name. It is the default one if they name none.
	Wanted  *release.Release
	Product templates.Product
	// Prefix starts the name of each package and unit.
	Prefix string
	// PackageVersion follows a package's name, as in "-3.10*".
	PackageVersion string
	Builds         Builds
	// RepositoryURL is empty unless the operator names a mirror.
	RepositoryURL string
	// Listed has masters, then etcd hosts, then workers, then the hosts of [new_nodes], each in inventory order.
	Listed []*Host
	// Hosts are those of them that are part of the cluster. Until they have been read, that is all but [new_nodes].
	Hosts   []*Host
	Groups  *nodegroup.Set
	Rollout Rollout
	AddOns  AddOns

	MigrateBefore, MigrateAfter Migration
	RejectSCCChanges            bool
	// DefaultNodeSelector is only compared with the live one.
	DefaultNodeSelector string
	PasswordFile        PasswordFile
	// ExpiryNotice is how long before a certificate's end the plan starts to mention it.
	ExpiryNotice time.Duration

	images imageSettings
}

// Host is one master, etcd member or node.
type Host struct {
	Name               string
	Master, Etcd, Node bool
	// New is set for a node that only [new_nodes] lists.
	New bool
	// InGluster is true if the inventory has the host in a GlusterFS group. Only an offline plan uses it; others ask the host.
	InGluster    bool
	Connection   inventory.Connection
	Group        string
	NameOverride string
	Minimums     Minimums
	Hooks        []Hook
	// LogLevel is empty unless the inventory sets it.
	LogLevel string
	// Excluders lists the excluder packages that are switched on.
	Excluders    []string
	OriginRepo   bool
	Repositories []Repository
	DNS          templates.DNSOptions
	Tuned        templates.TunedOptions
	Written      []Written
	// Provisioning is for a host that is still to join.
	Provisioning Provisioning
	Platform
}

// Worker reports whether the host is converted in the nodes phase.
func (h *Host) Worker() bool { return h.Node && !h.Master }

// Roles names what the host is.
func (h *Host) Roles() []string {
	var roles []string
	for role, has := range map[string]bool{"master": h.Master, "etcd": h.Etcd, "node": h.Node} {
		if has {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return roles
}

// Migration says whether a storage migration runs, and whether its failure stops the run.
type Migration struct{ Enabled, Fatal bool }

// Package is the name and wanted version of one of the product's packages, such as "-node".
func (s *Settings) Package(suffix string) string { return s.Prefix + suffix + s.PackageVersion }

// Read returns nil only if the inventory describes no cluster. The inventory's own findings are
// not included: they are complete only once everything has been read.
func Read(inv *inventory.Inventory, flags inventory.Connection, wanted *release.Release) (*Settings, diag.Findings) {
	groups, findings := nodegroup.Load(inv, wanted)
	r := &reader{inv: inv, release: wanted, pinned: nodegroup.ReleaseOf(inv), findings: findings}
	r.checkGroups()
	if len(inv.Hosts("masters")) == 0 {
		return nil, r.findings
	}
	first := inv.Hosts("masters")[0]
	s := &Settings{
		Release:             wanted,
		Wanted:              r.pinned,
		Groups:              groups,
		MigrateBefore:       migration(first, "pre", true),
		MigrateAfter:        migration(first, "post", false),
		RejectSCCChanges:    first.Bool("openshift_reconcile_sccs_reject_change", true),
		DefaultNodeSelector: first.String("osm_default_node_selector", ""),
		PasswordFile:        passwordFile(first),
		ExpiryNotice:        time.Duration(min(first.Int("openshift_certificate_expiry_warning_days", 30), 36500)) * 24 * time.Hour,
	}
	s.Product, s.Prefix = product(first)
	r.checkPins(first)
	r.checkNewHosts()
	s.PackageVersion = r.packageVersion(first)
	s.Builds = builds(first, wanted)
	s.Rollout = r.rollout(first)
	s.AddOns = r.addOns(first, s.Product)
	s.images = r.images(first, s.Product, s.AddOns)

	seen := map[string]bool{}
	for _, h := range slices.Concat(inv.Hosts("masters"), inv.Hosts("etcd"), inv.Hosts("nodes")) {
		if !seen[h.Name] {
			seen[h.Name] = true
			s.Hosts = append(s.Hosts, r.host(h, s, flags))
			r.checkSupport(h)
			r.checkSanity(h)
		}
	}
	s.Listed = slices.Clone(s.Hosts)
	for _, h := range inv.Hosts("new_nodes") {
		if !seen[h.Name] {
			s.Listed = append(s.Listed, r.host(h, s, flags))
		}
	}
	r.checkMachines(s.Listed)
	r.readHooks(s.Listed)
	return s, r.findings
}

// Of returns a copy in which the cluster consists of the listed hosts that pass a test.
func (s *Settings) Of(member func(*Host) bool) *Settings {
	narrowed := *s
	narrowed.Hosts = slices.DeleteFunc(slices.Clone(s.Listed), func(h *Host) bool { return !member(h) })
	return &narrowed
}

type reader struct {
	inv *inventory.Inventory
	// release is the one that is read for, and pinned the one that the inventory is written for.
	release, pinned *release.Release
	findings        diag.Findings
}

func (r *reader) add(severity diag.Severity, check string, at inventory.Position, message, fix string) {
	r.findings = append(r.findings, diag.Finding{Check: check, Severity: severity, Message: message, Fix: fix, File: at.File, Line: at.Line})
}

func (r *reader) refuse(check string, at inventory.Position, message, fix string) {
	r.add(diag.Error, check, at, message, fix)
}

func (r *reader) checkGroups() {
	file := inventory.Position{File: r.inv.Path()}
	if len(r.inv.Hosts("etcd")) == 0 {
		r.refuse("host-groups", file, "the group [etcd] has no hosts", "list the hosts that run etcd under [etcd]")
	}
}

// product returns the product and its packages' prefix. An unknown one counts as Origin; the node groups' checks report it.
func product(first *inventory.Host) (templates.Product, string) {
	if first.String("openshift_deployment_type", first.String("deployment_type", "")) == string(templates.Enterprise) {
		return templates.Enterprise, "atomic-openshift"
	}
	return templates.Origin, "origin"
}

func migration(first *inventory.Host, when string, fatal bool) Migration {
	prefix := "openshift_upgrade_" + when + "_storage_migration_"
	return Migration{Enabled: first.Bool(prefix+"enabled", true), Fatal: first.Bool(prefix+"fatal", fatal)}
}

func (r *reader) host(h *inventory.Host, s *Settings, flags inventory.Connection) *Host {
	host := &Host{
		Name:         h.Name,
		Master:       h.InGroup("masters"),
		Etcd:         h.InGroup("etcd"),
		Node:         h.InGroup("nodes"),
		InGluster:    h.InGroup("glusterfs") || h.InGroup("glusterfs_registry"),
		Connection:   h.Connection(flags),
		NameOverride: h.String("openshift_kubelet_name_override", ""),
		Minimums:     r.minimums(h),
	}
	host.New = h.InGroup("new_nodes") && !host.Node && !host.Master && !host.Etcd
	host.Node = host.Node || host.New
	host.Provisioning = Provisioning{h, r.inv.Hosts("masters")[0]}
	if !host.Node {
		return host
	}
	if s.Groups != nil {
		host.Group = s.Groups.GroupOf(h.Name)
	}
	host.LogLevel = r.logLevel(h)
	host.OriginRepo = s.Product == templates.Origin && h.Bool("openshift_enable_origin_repo", true)
	host.Repositories = r.repositories(h)
	host.Platform = r.platform(h)

	either := func(name string, fallback bool) bool { return h.Bool("openshift_"+name, h.Bool(name, fallback)) }
	all := either("enable_excluders", true)
	if either("enable_docker_excluder", all) {
		host.Excluders = append(host.Excluders, s.Prefix+"-docker-excluder")
	}
	if either("enable_openshift_excluder", all) {
		host.Excluders = append(host.Excluders, s.Prefix+"-excluder")
	}

	host.DNS = templates.DNSOptions{
		CacheNegative:  !h.Bool("openshift_node_dnsmasq_no_negcache", true),
		NegativeTTL:    h.Int("openshift_node_dnsmasq_neg_ttl", 1),
		OmitDispatcher: !h.Bool("openshift_node_dnsmasq_install_network_manager_hook", true),
	}
	const excepted = "openshift_node_dnsmasq_except_interfaces"
	if h.Has(excepted) {
		host.DNS.ExceptInterfaces = append([]string{}, h.Strings(excepted)...)
		if _, err := templates.DNS(host.DNS); err != nil {
			r.refuse("setting", h.Where(excepted), err.Error(), "give "+excepted+" a list of interface names")
		}
	}
	host.Tuned = templates.TunedOptions{
		MaxUserWatches:   h.Int("openshift_fs_inotify_max_user_watches", 0),
		MaxUserInstances: h.Int("openshift_fs_inotify_max_user_instances", 0),
	}
	host.Written = written(h, host, s.Prefix)
	return host
}

// logLevel reads the node's log level. It must be a number, or the kubelet does not start.
func (r *reader) logLevel(h *inventory.Host) string {
	for _, name := range []string{"openshift_node_debug_level", "debug_level"} {
		if level := strings.TrimSpace(h.String(name, "")); level != "" {
			if _, err := strconv.ParseUint(level, 10, 31); err != nil {
				r.refuse("setting", h.Where(name), fmt.Sprintf("%s is %q, which is no log level", name, level), "set it to a number such as 2")
			}
			return level
		}
	}
	return ""
}
