//go:build e2e

package e2e

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/okdup/okdup/internal/lab/balancer"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/test/e2e/contract"
)

func TestContract(t *testing.T) {
	t.Parallel()
	c := start(t, "all-in-one")
	t.Run("release", func(t *testing.T) { c.in(t).expectReleaseWorks(contract.Host) })
	door, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go balancer.Serve(t.Context(), door, c.Dial, []string{contract.Host + ":22"})
	contract.Run(t, remote.Pinned{
		Address: door.Addr().String(), HostKey: c.on(contract.Host, "cat /etc/ssh/ssh_host_ed25519_key.pub"),
		PrivateKey: readFile(t, filepath.Join(c.Home(), ".ssh/id_ed25519")),
	})
}
