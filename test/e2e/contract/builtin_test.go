package contract

import (
	"testing"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
)

func TestBuiltInLab(t *testing.T) { Run(t, start(t, "3.9")) }

func TestBuiltInLabAt310(t *testing.T) { RunAt310(t, start(t, "3.10")) }

func start(t *testing.T, release string) remote.Pinned {
	inv, err := inventory.Load(inventory.Options{Paths: []string{"../inventories/all-in-one.ini"}})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	running, err := lab.StartAt(t.Context(), inv, dir, release)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Close() })
	access, err := lab.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return remote.Pinned{Address: access.Hosts[Host].Address, HostKey: access.Hosts[Host].HostKey, PrivateKey: access.PrivateKey}
}
