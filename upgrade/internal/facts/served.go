package facts

import (
	"context"
	"crypto/x509"
	"slices"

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

func readServed(ctx context.Context, api *kube.Client, addOns []AddOn) ([]Served, error) {
	var all []Served
	for _, addOn := range addOns {
		for _, volume := range addOn.Spec.Template.Spec.Volumes {
			ref := kube.ResourceOf("v1", "Secret", "secrets").Ref(addOn.Metadata.Namespace, volume.Secret.SecretName)
			if addOn.Kind == Console || ref.Name == "" || slices.ContainsFunc(all, func(s Served) bool { return s.Secret == ref }) {
				continue
			}
			secret, err := kube.Find[struct{ Data map[string][]byte }](ctx, api, ref.Path())
			if err != nil {
				return nil, err
			}
			if secret == nil {
				continue
			}
			if chain := ParseCertificates(slices.Concat(secret.Data["registry.crt"], secret.Data["tls.crt"])); len(chain) > 0 {
				all = append(all, Served{chain[0], addOn.Kind, ref})
			}
		}
	}
	return all, nil
}
