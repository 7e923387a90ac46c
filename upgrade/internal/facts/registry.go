package facts

import (
	"cmp"

	"github.com/okdup/okdup/internal/dockerauth"
)

// LoginFiles hold a node's registry logins: root's, for Docker's client and for CRI-O, and the one
// that the kubelet finds in its working directory.
var LoginFiles = []string{"/root/.docker/config.json", "/var/lib/origin/.docker/config.json"}

// LoginRegistry is the registry that a host's Login is for.
func (c *Cluster) LoginRegistry(h *Host) string {
	return cmp.Or(h.Login.Registry, dockerauth.RegistryOf(c.Images().Node))
}

// EncodedLogin is the host's Login as those files hold it.
func (h *Host) EncodedLogin() string { return dockerauth.Encode(h.Login.User, h.Login.Password) }
