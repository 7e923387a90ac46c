// Package master simulates "openshift start master": the API and the controllers of one master.
package master

import (
	"crypto/tls"
	"errors"
	"maps"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/controller"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/etcd"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/pulse"
)

// Plane is what all masters share.
type Plane struct {
	Cluster *blueprint.Cluster
	Store   *apiserver.Store
	Etcd    *etcd.Cluster
	Log     *audit.Log
	// Changed beats when an API, an etcd member or the leading controllers come or go.
	Changed *pulse.Pulse
	// Visitors from outside the lab arrive from GatewayIP and know the API as 127.0.0.1. They alone
	// are shown GatewayCertificate, for a real master's certificate does not carry that address.
	GatewayIP          string
	GatewayCertificate tls.Certificate

	// lead is the lock that the controllers elect their leader with.
	lead   sync.Mutex
	leader atomic.Pointer[controller.Manager]
	// tokens holds the user of each OAuth token.
	tokens sync.Map
	// reached holds the releases whose API has started on the stored data.
	reached sync.Map

	mu      sync.Mutex
	serving map[string]string
}

// Serving gives the release of each API that answers, by host.
func (pl *Plane) Serving() map[string]string {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	return maps.Clone(pl.serving)
}

// Restored notes that the store has gone back to a snapshot, which no newer API has served yet.
func (pl *Plane) Restored() { pl.reached.Clear() }

// process is one start of the API or the controllers, with its configuration read and checked.
type process struct {
	*proc.Process
	host     *blueprint.Host
	release  string
	config   *config
	address  string
	tls      *tls.Config
	loopback *link.Client
}

func (pl *Plane) start(p *proc.Process, host *blueprint.Host, args []string) (*process, error) {
	options, err := getopt.Parse(args, "config= listen= master= loglevel= v= logspec=")
	if err != nil {
		return nil, err
	}
	if !options.Has("config") {
		return nil, errors.New("config is required for this command")
	}
	release := blueprint.Release(p.Version)
	c, err := LoadConfig(p.FS.Abs(options.Value("config")), release, p.FS.ReadFile)
	if err != nil {
		return nil, err
	}
	started := &process{Process: p, host: host, release: release, config: c, address: c.ServingInfo.BindAddress}
	if options.Has("listen") {
		listen, err := url.Parse(options.Value("listen"))
		if err != nil {
			return nil, err
		}
		started.address = listen.Host
	}
	serving := c.ServingInfo
	if started.tls, err = link.TLS(p.FS, c.resolve(serving.ClientCA), c.resolve(serving.CertFile), c.resolve(serving.KeyFile)); err != nil {
		return nil, err
	}
	if started.loopback, err = link.FromKubeconfig(p, c.resolve(c.MasterClients.OpenShiftLoopbackKubeConfig)); err != nil {
		return nil, err
	}
	if started.loopback.User == "" {
		return nil, errors.New(`the loopback client was refused: User "system:anonymous" cannot list namespaces at the cluster scope`)
	}
	return started, nil
}
