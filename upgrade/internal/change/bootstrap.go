package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// AdmitNode approves the certificate requests of the host's node, and of no other, until the node
// works at 3.10.
type AdmitNode struct {
	// Restarted asks for a status from after the wait began, since the one before is the previous kubelet's.
	Restarted bool
}

func (AdmitNode) Describe() Description {
	return Description{Action: ActionApprove, Target: "the node's certificate requests, until it is Ready on its group's configuration"}
}

func (c AdmitNode) Apply(ctx context.Context, env *Env) error {
	if _, err := env.Host.BootstrapIdentity(); err != nil {
		return fmt.Errorf("%s: %w", env.Host.BootstrapSource(), err)
	}
	a := &admission{env: env, refused: map[string]bool{}, identity: env.Host.Identity()}
	p := &proof{env: env, want: facts.Working{Release: env.Cluster.Release, Group: env.Host.Group}}
	if c.Restarted {
		p.heartbeats = sinceRestart
	}
	var groupRead time.Time
	err := env.Await(ctx, func(ctx context.Context) error {
		certificates := a.approve(ctx)
		if err := env.mendNode(ctx, env.Cluster.Release); err != nil {
			return errors.Join(certificates, err)
		}
		// The node follows the ConfigMap, which somebody may change while it waits.
		if time.Since(groupRead) > time.Second {
			var group kube.ConfigMap
			if err := env.Observer.API.Get(ctx, kube.ConfigMaps.Ref(nodegroup.Namespace, env.Host.Group).Path(), &group); err != nil {
				return errors.Join(certificates, err)
			}
			p.want.Config, groupRead = group.Data[nodegroup.NodeConfigKey], time.Now()
		}
		if err := p.check(ctx); err != nil {
			return errors.Join(certificates, err)
		}
		return nil
	})
	return env.withNodeLogs(ctx, err)
}

type admission struct {
	env      *Env
	identity kube.NodeIdentity
	// refused holds the requests that a notice has named.
	refused map[string]bool
}

// approve approves the node's open requests. Its error lists whatever may explain why the node has no certificate yet.
func (a *admission) approve(ctx context.Context) error {
	api := a.env.Observer.API
	requests, err := api.OpenRequests(ctx)
	if err != nil {
		return err
	}
	var obstacles []error
	for i := range requests {
		request := &requests[i]
		name := request.Metadata.Name
		switch {
		case !a.identity.Names(request):
		case request.Unsigned():
			obstacles = append(obstacles, fmt.Errorf("certificate request %s is approved, but the controllers have not signed it", name))
		default:
			if err := a.vet(ctx, request); err != nil {
				obstacles = append(obstacles, err)
			} else if err := api.Approve(ctx, request); err != nil {
				obstacles = append(obstacles, err)
			}
		}
	}
	return errors.Join(obstacles...)
}

// vet returns nil if a request may be approved. Only a name that the host's facts lack makes it read the widerIdentity.
func (a *admission) vet(ctx context.Context, request *kube.SigningRequest) error {
	name := request.Metadata.Name
	err := a.identity.Vet(request)
	if _, foreign := errors.AsType[kube.ForeignRequester](err); foreign && !a.refused[name] {
		// The kubelet may have made its key since the host was read.
		a.identity.Keys = a.env.Observer.Host(ctx, a.env.Host.Host).ClientKeys()
		err = a.identity.Vet(request)
	}
	if _, foreign := errors.AsType[kube.ForeignName](err); foreign {
		wider, failure := a.widerIdentity(ctx, !a.refused[name])
		if failure != nil {
			return failure
		}
		if err = wider.Vet(request); err != nil {
			err = fmt.Errorf("%w; %s", err, facts.NamePublicAddress)
		}
	}
	if err == nil {
		return nil
	}
	err = fmt.Errorf("okdup does not approve certificate request %s: %w", name, err)
	if !a.refused[name] {
		a.refused[name] = true
		a.env.Emit(diag.Notice, err.Error())
	}
	return err
}

// widerIdentity reads the Node each time, since its kubelet may ask before it has reported its addresses.
func (a *admission) widerIdentity(ctx context.Context, readHost bool) (kube.NodeIdentity, error) {
	env := a.env
	if readHost {
		// The SDN may have given the host an address.
		state, err := host.Observe(ctx, env.Observer.Conns[env.Host.Name], []string{env.Host.NodeUnit()})
		if err != nil {
			return a.identity, err
		}
		a.identity.Addresses = append(a.identity.Addresses, state.Addresses...)
	}
	nodes, err := a.nodes(ctx)
	if err != nil {
		return a.identity, err
	}
	wider := env.Cluster.IdentityOf(env.Host, nodes)
	wider.Addresses = append(wider.Addresses, a.identity.Addresses...)
	return wider, nil
}

// nodes lists all Nodes: the host's own freshly read, and the others from the facts if those have any.
func (a *admission) nodes(ctx context.Context) ([]kube.Node, error) {
	api := a.env.Observer.API
	if a.env.Cluster.API == nil {
		return kube.List[kube.Node](ctx, api, kube.Nodes.In(""), nil)
	}
	var own kube.Node
	err := api.Get(ctx, kube.Nodes.Ref("", a.identity.Name).Path(), &own)
	others := slices.DeleteFunc(slices.Clone(a.env.Cluster.API.Nodes), func(node kube.Node) bool { return node.Metadata.Name == a.identity.Name })
	return append(others, own), err
}
