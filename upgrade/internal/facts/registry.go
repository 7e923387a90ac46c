package facts

import (
	"github.com/okdup/okdup/internal/dockerauth"
)

// LoginFiles hold a node's registry logins: root's, for Docker's client and for CRI-O, and the one
// that the kubelet finds in its working directory.
var LoginFiles = []string{"/root/.docker/config.json", "/var/lib/origin/.docker/config.json"}

// EncodedLogin is the host's Login as those files hold it.
func (h *Host) EncodedLogin() string { return dockerauth.Encode(h.Login.User, h.Login.Password) }

// LegacyRegistryEnv are the credentials of a registry from before it had a service account.
var LegacyRegistryEnv = []string{
	"BEARER_TOKEN", "BEARER_TOKEN_FILE", "KUBERNETES_MASTER", "OPENSHIFT_CA_FILE",
	"OPENSHIFT_CERT_FILE", "OPENSHIFT_INSECURE", "OPENSHIFT_KEY_FILE", "OPENSHIFT_MASTER",
}
