package observe

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func findCatalog(ctx context.Context, client *kube.Client, api *facts.API) (err error) {
	api.Catalog = map[kube.Ref]*facts.Deployed{}
	for _, ref := range []kube.Ref{facts.CatalogAPI, facts.CatalogControllers, facts.TemplateBroker, facts.AnsibleBroker} {
		if api.Catalog[ref], err = ReadDeployed(ctx, client, ref); err != nil {
			return err
		}
	}
	if api.Catalog[facts.AnsibleBroker] == nil {
		return nil
	}
	claim, claimErr := kube.Find[struct{ Status struct{ Phase string } }](ctx, client, claims.Ref(facts.BrokerNamespace, "etcd").Path())
	// If the claim is missing, the broker's etcd uses another kind of volume.
	api.Broker.Bound = claim == nil || claim.Status.Phase == "Bound"
	api.Broker.Etcd, err = ReadDeployed(ctx, client, facts.BrokerEtcd)
	return errors.Join(claimErr, err, find(&api.Broker.Config, facts.BrokerConfig)(ctx, client))
}

// ReadDeployed returns nil if there is no such object, or it has no container.
func ReadDeployed(ctx context.Context, client *kube.Client, ref kube.Ref) (*facts.Deployed, error) {
	raw, err := kube.Find[json.RawMessage](ctx, client, ref.Path())
	if raw == nil {
		return nil, err
	}
	return facts.ParseDeployed(ref, *raw)
}
