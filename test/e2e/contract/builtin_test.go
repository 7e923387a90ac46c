package contract

import (
	"testing"

	"github.com/okdup/okdup/internal/lab"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
)

func TestBuiltInLab(t *testing.T) {
	inv, err := inventory.Load(inventory.Options{Path: "../inventories/all-in-one.ini"})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	running, err := lab.Start(t.Context(), inv, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	access, err := lab.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	Run(t, remote.Pinned{Address: access.Hosts[Host].Address, HostKey: access.Hosts[Host].HostKey, PrivateKey: access.PrivateKey})
}
