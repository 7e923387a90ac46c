package observe

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Holdings reads the certificates of every host, and of the API if that answers.
func (o *Observer) Holdings(ctx context.Context, c *facts.Cluster) (*facts.Holdings, error) {
	type reading struct {
		files host.Files
		err   error
	}
	holdings := &facts.Holdings{Files: map[string]host.Files{}, Unread: map[string]error{}}
	for name, read := range byHost(o, c.Hosts, func(h *facts.Host) (r reading) {
		folders, paths := h.CertificatePaths()
		r.files, r.err = host.ReadCertificateFiles(ctx, o.Conns[h.Name], folders, paths)
		o.learnSecrets(r.files)
		return r
	}) {
		holdings.Files[name] = read.files
		if read.err != nil {
			holdings.Unread[name] = read.err
		}
	}
	if c.API == nil {
		return holdings, nil
	}
	var brokers []facts.Holder
	holdings.BrokersErr = ifServed(holdersOf(facts.Brokers, &brokers))(ctx, o.API)
	others, err := readHolders(ctx, o.API)
	holdings.Objects = slices.Concat(others, brokers)
	return holdings, err
}

func (o *Observer) learnSecrets(files host.Files) {
	for _, file := range files {
		o.Secrets.Add(secret.InFile(string(file.Content))...)
	}
}

// holderResources are those whose objects may hold a certificate of the cluster's.
var holderResources = []kube.Resource{
	kube.Secrets, kube.ConfigMaps, kube.APIServices, kube.DeploymentConfigs,
	kube.ResourceOf("route.openshift.io/v1", "Route", "routes"),
	kube.ResourceOf("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
	kube.ResourceOf("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
}

func readHolders(ctx context.Context, api *kube.Client) ([]facts.Holder, error) {
	found := make([][]facts.Holder, len(holderResources))
	var reads []apiRead
	for i, resource := range holderResources {
		reads = append(reads, ifServed(holdersOf(resource, &found[i])))
	}
	err := readAll(ctx, api, reads...)
	return slices.Concat(found...), err
}

func holdersOf(resource kube.Resource, into *[]facts.Holder) apiRead {
	var filter url.Values
	if resource == kube.Secrets {
		filter = url.Values{"fieldSelector": {"type!=kubernetes.io/service-account-token,type!=kubernetes.io/dockercfg"}}
	}
	keep := func(page []json.RawMessage) (holders []facts.Holder) {
		for _, raw := range page {
			var object kube.Object
			certificates := certs.In(raw)
			if len(certificates) == 0 || json.Unmarshal(raw, &object) != nil {
				continue
			}
			meta := object.Metadata
			holders = append(holders, facts.Holder{
				Ref: resource.Ref(meta.Namespace, meta.Name), Certificates: certificates, ForService: meta.Annotations[facts.ServingExpiry] != "",
			})
		}
		return holders
	}
	return func(ctx context.Context, api *kube.Client) (err error) {
		*into, err = kube.Sift(ctx, api, resource.In(""), filter, keep)
		return err
	}
}
