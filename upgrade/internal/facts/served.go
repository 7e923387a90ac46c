package facts

import (
	"crypto/x509"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// RegistryHost and RegistryName are how builds and nodes reach the registry from 3.10 on.
const RegistryHost, RegistryName = "docker-registry.default.svc", RegistryHost + ":5000"

// RegistryNameKey is where master-config.yaml names the registry. It wins over the master's environment.
var RegistryNameKey = yamledit.At("imagePolicyConfig.internalRegistryHostname")

// RegistryNames lists what a master's environment calls the registry. With none, it uses the service's address.
func (h *Host) RegistryNames() (names []string) {
	for _, file := range []string{MasterEnv, Sysconfig(h.APIUnit()), Sysconfig(h.ControllersUnit())} {
		if name := envfile.Parse(h.Files[file].Content).Get("OPENSHIFT_DEFAULT_REGISTRY"); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Served is a certificate that a router or the registry has from a Secret.
type Served struct {
	*x509.Certificate
	Kind   string
	Secret kube.Ref
}
