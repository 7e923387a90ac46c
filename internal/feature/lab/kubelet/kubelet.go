// Package kubelet simulates the kubelet of 3.9, 3.10 and 3.11. It reads and writes the API's store
// directly, but only while a real request with its own kubeconfig shows that it could.
package kubelet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/cloud"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
	"github.com/okdup/okdup/internal/feature/lab/pulse"
	"github.com/okdup/okdup/internal/feature/lab/sdn"
)

// Node is a host on which kubelets come and go. Its pods outlive them.
type Node struct {
	Cluster *blueprint.Cluster
	Host    *blueprint.Host
	Machine *machine.Machine
	Store   *apiserver.Store
	Log     *audit.Log
	// ControlPlane beats when the API may have become reachable or unreachable.
	ControlPlane *pulse.Pulse
	// PodSubnet is where pod addresses come from.
	PodSubnet string
	// BackgroundBootstrap picks one of the two ways in which 3.10 builds get their first certificate.
	BackgroundBootstrap bool
	// Built is when the lab was.
	Built time.Time

	// reports counts the heartbeats of all its kubelets.
	reports atomic.Int64
	// running holds the container that each pod started last, by the pod's key.
	running sync.Map
	// turn is held by the running kubelet, and guards the fields below it.
	turn      sync.Mutex
	pods      map[string]*pod
	addresses int
}

// kubelet is one run of the program.
type kubelet struct {
	*Node
	p       *proc.Process
	flags   nodeconfig.Flags
	name    string
	release string

	// api is nil until there is a client certificate.
	api       *link.Client
	writer    *apiserver.Client
	connected bool
	// registered is set once the kubelet has found or made its Node.
	registered bool
	serving    atomic.Pointer[tls.Certificate]

	bootstrap                     *link.Client
	clientRequest, servingRequest *request
	renewal                       *request

	cni       sdn.Plugin
	manifests map[string]manifest
	// due is when the loop has to run again even if nothing wakes it.
	due       time.Time
	ticked    bool
	heartbeat time.Time
	said      map[string]bool
	// awaited is when the kubelet started, or its node last changed its group.
	awaited time.Time
}

// Run is a kubelet with these flags. It calls ready where the real one notifies systemd, and returns
// when the process is told to end or cannot start.
func (n *Node) Run(p *proc.Process, flags nodeconfig.Flags, ready func()) error {
	k := &kubelet{
		Node: n, p: p, flags: flags, release: blueprint.Release(p.Version), said: map[string]bool{}, awaited: time.Now(),
		name: strings.ToLower(cmp.Or(flags.Get("hostname-override", ""), p.Kernel.Hostname)),
	}
	k.writer = n.Store.As(apiserver.NodeUser(k.name))
	if err := errors.Join(k.checkHost(), k.loadIdentity()); err != nil {
		return err
	}
	if err := k.listen(); err != nil {
		return err
	}

	n.turn.Lock()
	defer n.turn.Unlock()
	if n.pods == nil {
		n.pods = map[string]*pod{}
	}
	// After a restore of etcd, another state of a pod can have the same version.
	for _, p := range n.pods {
		p.steady = ""
	}
	defer k.fallSilent()
	k.planRenewals()
	k.loop(sync.OnceFunc(ready))
	return nil
}

func (k *kubelet) checkHost() error {
	if err := k.checkRuntime(); err != nil {
		return err
	}
	if driver := k.flags.Get("cgroup-driver", "cgroupfs"); driver != "systemd" {
		return fmt.Errorf(`misconfiguration: kubelet cgroup driver: %q is different from docker cgroup driver: "systemd"`, driver)
	}
	if err := cloud.Start(k.p, k.Cluster, k.flags.Get("cloud-provider", ""), k.flags.Get("cloud-config", "")); err != nil {
		return err
	}
	if ip := k.flags.Get("node-ip", k.Host.IP); ip != k.Host.IP {
		return fmt.Errorf("node IP %q not found in the host's network interfaces", ip)
	}
	return nil
}

// listen opens the kubelet's port. Until there is a serving certificate, each handshake fails.
func (k *kubelet) listen() error {
	config, err := link.TLS(k.p.FS, k.flags.Get("client-ca-file", ""), k.flags.Get("tls-cert-file", ""), k.flags.Get("tls-private-key-file", ""))
	if err != nil {
		return fmt.Errorf("unable to load the client CA file or the serving certificate: %w", err)
	}
	if len(config.Certificates) > 0 {
		k.serving.Store(&config.Certificates[0])
	} else if k.flags.RequestsServingCertificate(k.release) {
		if pair, ok := k.storedPair("server"); ok {
			k.serving.Store(&pair)
		} else {
			k.servingRequest = k.newServingRequest()
		}
	}
	config.Certificates, config.ClientAuth = nil, tls.VerifyClientCertIfGiven
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if certificate := k.serving.Load(); certificate != nil {
			return certificate, nil
		}
		return nil, errors.New("no serving certificate available for the kubelet")
	}
	healthy := link.Healthy()
	_, err = link.Serve(k.p, net.JoinHostPort(k.flags.Get("address", "0.0.0.0"), strconv.Itoa(k.port())), config,
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if len(r.TLS.VerifiedChains) == 0 {
				http.Error(w, "Forbidden (user=system:anonymous, verb=get, resource=nodes, subresource=proxy)", http.StatusForbidden)
				return
			}
			if r.URL.Path == "/exec" {
				k.serveExec(w, r)
				return
			}
			healthy.ServeHTTP(w, r)
		}))
	return err
}

func (k *kubelet) port() int { return k.flags.Int("port", 10250) }

// say writes to the journal, once for each different text.
func (k *kubelet) say(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !k.said[text] && k.p.Context().Err() == nil {
		k.said[text] = true
		fmt.Fprintln(k.p.Stderr, text)
	}
}

// failed reports err, if there is one.
func (k *kubelet) failed(what string, err error) bool {
	if err != nil {
		k.say("%s: %v", what, err)
	}
	return err != nil
}

// passed says whether the moment has come, and otherwise has the loop run again when it does.
func (k *kubelet) passed(moment time.Time) bool {
	if !time.Now().Before(moment) {
		return true
	}
	if k.due.IsZero() || moment.Before(k.due) {
		k.due = moment
	}
	return false
}

// after is the real moment that lies the simulated duration d after start.
func (k *kubelet) after(start time.Time, d time.Duration) time.Time {
	return start.Add(k.p.Kernel.Clock.Scaled(d))
}

// loginFile is where the kubelet finds registry logins. systemd sets no HOME, which leaves the working directory.
func (k *kubelet) loginFile() []byte {
	content, _ := k.p.FS.ReadFile(path.Join(k.p.Getenv("HOME"), ".docker/config.json")) // without it, pulls are anonymous
	return content
}
