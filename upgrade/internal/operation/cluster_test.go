package operation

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
	backups "github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file builds facts by hand, so that these tests need no lab.

const (
	build39  = "3.9.0"
	build310 = "3.10.0"
	newer310 = "3.10.1"
)

// testHost is a node with the form that an installation of a version gives it. A name that begins with m makes it a master.
func testHost(t *testing.T, wanted *settings.Host, version string) *facts.Host {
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
	case own == release.V39 && wanted.Master:
		for _, unit := range []string{h.APIUnit(), h.ControllersUnit(), "etcd"} {
			h.Units[unit] = host.Unit{Load: "loaded", Active: "active"}
		}
	case own != release.V39 && wanted.Master:
		write(facts.APIManifest, pod)
		write(facts.ControllersManifest, pod)
		write(facts.EtcdManifest, "kind: Pod")
	}
	if own != release.V39 {
		write(facts.Sysconfig(h.NodeUnit()), "BOOTSTRAP_CONFIG_NAME="+wanted.Group)
	}
	h.Parse()
	if err := h.Unreadable(); err != nil {
		t.Fatal(err)
	}
	return h
}

const testInventory = `
[OSEv3:children]
masters
etcd
nodes
[OSEv3:vars]
openshift_deployment_type=origin
[masters]
m1
[etcd]
m1
[nodes]
m1 openshift_node_group_name=node-config-master
w1 openshift_node_group_name=node-config-compute
w2 openshift_node_group_name=node-config-compute
`

// testCluster has m1, w1 and w2 at these versions. Each line of its journal is "OPERATION EVENT [HOST [NAME]]".
func testCluster(t *testing.T, versions [3]string, lines ...string) *facts.Cluster {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(testInventory), 0o600); err != nil {
		t.Fatal(err)
	}
	inv, err := inventory.Load(inventory.Options{Paths: []string{path}})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := settings.Read(inv, inventory.Connection{}, release.V310)
	c := &facts.Cluster{Settings: s, Journal: testJournal(t, lines)}
	for i, wanted := range s.Hosts {
		c.Hosts = append(c.Hosts, testHost(t, wanted, versions[i]))
	}
	api := &facts.API{}
	api.Index(nil, nil)
	return c.WithAPI(api, nil)
}

func testJournal(t *testing.T, lines []string) journal.State {
	t.Helper()
	var content bytes.Buffer
	for i, line := range lines {
		words := append(strings.Fields(line), "", "")
		entry := journal.Entry{APIVersion: diag.APIVersion, Sequence: i + 1, Time: time.Unix(int64(i+1), 0), Operation: words[0], Event: journal.Event(words[1]), Host: words[2], Name: words[3]}
		switch {
		case entry.Event == journal.Opened && strings.HasPrefix(line, string(journal.Update)):
			entry.From, entry.To, entry.Images = build310, newer310, &journal.Images{Tag: "v" + newer310}
		case entry.Event == journal.BackedUp, entry.Event == journal.RollbackBegun && strings.HasPrefix(line, string(journal.Upgrade)):
			entry.Backup = &journal.Backup{File: backups.File{Kind: backups.Snapshot, Path: "etcd.db", BeforeMasters: true}}
		case entry.Event == journal.GroupsSaved:
			entry.Groups = &journal.SavedGroups{Hosts: map[string]string{"w1": "node-config-infra"}}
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
