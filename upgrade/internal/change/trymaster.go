package change

import (
	"context"

	"github.com/okdup/okdup/internal/host"
)

// TryMasterConfig has the new release validate the configuration that the master is to start on.
type TryMasterConfig host.MasterTrial

func (TryMasterConfig) Describe() Description {
	return waitFor("for OpenShift's own validation to accept the future master-config.yaml")
}

func (c TryMasterConfig) Apply(ctx context.Context, env *Env) error {
	return host.MasterTrial(c).Run(ctx, env.Observer.Conns[env.Host.Name])
}
