//go:build e2e

package e2e

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab/balancer"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/test/e2e/contract"
)

func TestContract(t *testing.T) {
	t.Parallel()
	c := start(t, "all-in-one")
	t.Run("release", func(t *testing.T) { c.in(t).expectReleaseWorks(contract.Host) })
	contract.Run(t, c.contractLogin())
}

// contractLogin opens a way from this machine's loopback to the host's sshd.
func (c *cluster) contractLogin() remote.Pinned {
	c.t.Helper()
	door, err := net.Listen("tcp", "127.0.0.1:0")
	must(c.t, err)
	go balancer.Serve(c.t.Context(), door, c.Dial, []string{contract.Host + ":22"})
	return remote.Pinned{
		Address: door.Addr().String(), HostKey: c.on(contract.Host, "cat /etc/ssh/ssh_host_ed25519_key.pub"),
		PrivateKey: readFile(c.t, filepath.Join(c.Home(), ".ssh/id_ed25519")),
	}
}
