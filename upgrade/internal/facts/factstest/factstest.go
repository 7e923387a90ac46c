// Package factstest builds facts by hand, for tests that need no lab.
package factstest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Old is a version whose masters run as services, and New one whose masters run as pods.
var Old, New = release.Oldest.Name + ".0", release.Default.Name + ".0"

// Cluster has these nodes at one version, and an empty API. A name that begins with m is a master with etcd.
func Cluster(t testing.TB, version string, names ...string) *facts.Cluster {
	t.Helper()
	var masters, nodes string
	for _, name := range names {
		group := "compute"
		if strings.HasPrefix(name, "m") {
			group, masters = "master", masters+name+"\n"
		}
		nodes += name + " openshift_node_group_name=node-config-" + group + "\n"
	}
	text := "[OSEv3:children]\nmasters\netcd\nnodes\n[OSEv3:vars]\nopenshift_deployment_type=origin\n" +
		"[masters]\n" + masters + "[etcd]\n" + masters + "[nodes]\n" + nodes
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := settings.Read(inv, inventory.Connection{}, release.Default)
	c := &facts.Cluster{Settings: s, Inspections: map[string]facts.Inspection{}}
	for _, wanted := range s.Hosts {
		c.Hosts = append(c.Hosts, Host(t, wanted, version))
	}
	api := &facts.API{}
	api.Index(nil, nil)
	return c.WithAPI(api, nil)
}

// Host is a node with the form that an installation of a version gives it.
func Host(t testing.TB, wanted *settings.Host, version string) *facts.Host {
	t.Helper()
	h := facts.NewHost(wanted, "origin", false)
	h.Hostname, h.Packages, h.Files, h.Units = wanted.Name, host.Packages{}, host.Files{}, map[string]host.Unit{}
	own := release.Of(version)
	for _, suffix := range own.NodePackages {
		h.Packages["origin"+suffix] = host.Package{Version: version, Release: "1.el7"}
	}
	write := func(path, content string) { h.Files[path] = host.File{Kind: host.Regular, Content: []byte(content)} }
	write(facts.NodeConfig, "kind: NodeConfig")
	if wanted.Master {
		write(facts.MasterConfig, "kind: MasterConfig")
		write(facts.EtcdConfig, "ETCD_NAME="+wanted.Name)
	}
	switch pod := "spec: {containers: [{image: 'docker.io/openshift/origin-control-plane:v" + version + "'}]}"; {
	case own == release.Oldest && wanted.Master:
		for _, unit := range []string{h.APIUnit(), h.ControllersUnit(), "etcd"} {
			h.Units[unit] = host.Unit{Load: "loaded", Active: "active"}
		}
	case own != release.Oldest && wanted.Master:
		write(facts.APIManifest, pod)
		write(facts.ControllersManifest, pod)
		write(facts.EtcdManifest, "kind: Pod")
	}
	if own != release.Oldest {
		write(facts.Sysconfig(h.NodeUnit()), "BOOTSTRAP_CONFIG_NAME="+wanted.Group)
	}
	h.Parse()
	if err := h.Unreadable(); err != nil {
		t.Fatal(err)
	}
	return h
}

// Write gives a host a file, and parses the host again.
func Write(h *facts.Host, path, content string) {
	h.Files[path] = host.File{Kind: host.Regular, Content: []byte(content)}
	h.Parse()
}

// Journal has an entry for each line "OPERATION EVENT [HOST [NAME]]". amend, unless it is nil, completes each.
func Journal(t testing.TB, amend func(*journal.Entry), lines ...string) journal.State {
	t.Helper()
	var content bytes.Buffer
	for i, line := range lines {
		words := append(strings.Fields(line), "", "")
		entry := journal.Entry{APIVersion: diag.APIVersion, Sequence: i + 1, Time: time.Unix(int64(i+1), 0), Operation: words[0], Event: journal.Event(words[1]), Host: words[2], Name: words[3]}
		if amend != nil {
			amend(&entry)
		}
		if err := json.NewEncoder(&content).Encode(entry); err != nil {
			t.Fatal(err)
		}
	}
	state, err := journal.Parse(journal.Copy{Content: content.Bytes()})
	if err != nil {
		t.Fatal(err)
	}
	return state
}
