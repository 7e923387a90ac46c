package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/balancer"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/etcd"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/lab/install"
	"github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
	"github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/feature/lab/programs"
	"github.com/okdup/okdup/internal/feature/lab/pulse"
)

// vxlanOverhead is what the overlay takes from an interface's MTU.
const vxlanOverhead = 50

func (l *Lab) build(ctx context.Context) error {
	installer := install.New(l.cluster)
	log, changed := &audit.Log{}, &pulse.Pulse{}
	members := etcd.NewCluster(l.cluster.EtcdMembers(), etcd.Store{Keys: l.storedKeys, Snapshot: l.store.Snapshot, Restore: l.restore}, log, changed)
	l.plane = &master.Plane{Cluster: l.cluster, Store: l.store, Etcd: members, Log: log, Changed: changed, GatewayIP: blueprint.GatewayIP}
	snapshotted := func() bool { return members.Snapshotted() || l.faults.StopsEtcd() }
	l.watcher = &audit.Watcher{Log: log, Cluster: l.cluster, Store: l.store, Snapshotted: snapshotted, Serving: l.plane.Serving, Damaged: l.faults.Damaged}
	var err error
	l.plane.GatewayCertificate, err = installer.CA.Issue(pki.Subject{CommonName: "localhost", Hosts: []string{"127.0.0.1"}, Server: true}).TLS()
	if err != nil {
		return err
	}
	if err := installer.Network(l.store); err != nil {
		return err
	}

	network, mirror, registry := vnet.New(), catalog.Mirror(l.cluster), catalog.NewRegistry(l.cluster)
	made, units := factory{network, mirror, registry, installer}, map[string][]string{}
	for i, h := range l.cluster.Hosts {
		if units[h.Name], err = l.addMachine(made, i, h); err != nil {
			return err
		}
	}
	pools := l.addPools()
	gateway, err := network.AddHost(blueprint.GatewayIP)
	if err := errors.Join(err, l.nameAPI(network)); err != nil {
		return err
	}
	l.watchCatalog()
	if err := l.boot(ctx, installer, units); err != nil {
		return err
	}
	l.store.Age()

	stopPoking := l.pokeOnGroups()
	ctx, cancel := context.WithTimeout(ctx, l.bootLimit())
	defer cancel()
	l.site = fault.Site{
		Cluster: l.cluster, Store: l.store, Machines: l.machines, Mirror: mirror, Registry: registry, Etcd: members, CA: installer.CA,
		Await: func(pending func() string) error { return l.await(ctx, pending) }, Unsettled: l.workloadNotReady, Gluster: pools,
		Reinstall: func(h *blueprint.Host) error { return l.reinstall(ctx, made, h) },
	}
	err = l.faults.Inject(ctx, l.site)
	stopPoking()
	if err != nil {
		return err
	}
	// A fault may have replaced a machine.
	stopPoking = l.pokeOnGroups()
	l.closers = append(l.closers, func() error { stopPoking(); return nil })
	l.watcher.Watch(l.machines)
	log.Arm(true)
	return l.publish(installer.CA, gateway)
}

// pokeOnGroups wakes the sync pods, which poll their ConfigMap and sleep longer while their host is quiet.
func (l *Lab) pokeOnGroups() (stop func()) {
	machines := slices.Collect(maps.Values(l.machines))
	return l.store.Subscribe(func(apiserver.Event) {
		for _, m := range machines {
			m.Poke()
		}
	}, apiserver.ConfigMaps)
}

// factory has what every machine is made with.
type factory struct {
	network   *vnet.Network
	mirror    *rpm.Mirror
	registry  *catalog.Registry
	installer *install.Installer
}

// addMachine installs the host with an index as it is described, and returns the units that it starts at boot.
func (l *Lab) addMachine(f factory, index int, h *blueprint.Host) ([]string, error) {
	m, err := machine.New(machine.Config{
		Name: h.Hostname, IP: h.IP, Network: f.network, Mirror: f.mirror, Registry: f.registry, Clock: l.clockOf(h.Name),
		MTU: h.MTU + vxlanOverhead, CPUs: blueprint.CPUs, MemoryMB: blueprint.MemoryMB, RHEL: l.cluster.Product.Enterprise,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Name, err)
	}
	l.machines[h.Name] = m
	f.network.AddName(h.NodeName, h.IP)
	number := 0
	for _, earlier := range l.cluster.Hosts[:index] {
		if earlier.Node || earlier.Bare {
			number++
		}
	}
	programs.Register(l.plane, &kubelet.Node{
		Cluster: l.cluster, Host: h, Machine: m, Store: l.store, Log: l.plane.Log, ControlPlane: l.plane.Changed,
		PodSubnet: l.cluster.Subnet(number), BackgroundBootstrap: number%2 == 1, Built: time.Now(),
	})
	return f.installer.Host(h, m)
}

// reinstall puts a bare machine in the place of a host's.
func (l *Lab) reinstall(ctx context.Context, f factory, h *blueprint.Host) error {
	l.machines[h.Name].Close()
	f.network.RemoveHost(h.IP)
	bare := *h
	bare.Node, bare.Master, bare.Etcd, bare.Bare = false, false, false, true
	units, err := l.addMachine(f, slices.Index(l.cluster.Hosts, h), &bare)
	for _, unit := range units {
		err = errors.Join(err, l.machines[h.Name].Systemd.Start(ctx, unit))
	}
	return err
}

// nameAPI makes the API's names resolve. Where several masters have no load balancer in the
// inventory, it adds the one that the site must have had.
func (l *Lab) nameAPI(network *vnet.Network) error {
	front := l.cluster.Masters()[0].IP
	if balancers := l.cluster.Balancers(); len(balancers) > 0 {
		front = balancers[0].IP
	} else if len(l.cluster.Masters()) > 1 {
		front = blueprint.BalancerIP
		host, err := network.AddHost(front)
		if err != nil {
			return err
		}
		listener, err := host.Listen("tcp", ":"+strconv.Itoa(l.cluster.APIPort))
		if err != nil {
			return err
		}
		go balancer.Serve(l.ctx, listener, host.Dial, l.apiAddresses())
	}
	for _, name := range []string{l.cluster.APIHost, l.cluster.PublicHost} {
		if _, known := network.Lookup(name); !known {
			network.AddName(name, front)
		}
	}
	return nil
}

func (l *Lab) apiAddresses() (addresses []string) {
	for _, h := range l.cluster.Masters() {
		addresses = append(addresses, net.JoinHostPort(h.IP, strconv.Itoa(l.cluster.APIPort)))
	}
	return addresses
}

// storedKeys is the API's content under the keys that it has in etcd.
func (l *Lab) storedKeys() map[string][]byte {
	keys := map[string][]byte{}
	for key, object := range l.store.Dump() {
		prefix := "/kubernetes.io/"
		if strings.Contains(object[:min(len(object), 80)], ".openshift.io/v1") {
			prefix = "/openshift.io/"
		} else if name, isNode := strings.CutPrefix(key, "nodes/"); isNode {
			key = "minions/" + name
		}
		keys[prefix+key] = []byte(object)
	}
	return keys
}

// restore loads a restored etcd's data. That takes the whole control plane down, so the outage is no violation.
func (l *Lab) restore(snapshot []byte) {
	if err := l.store.Restore(snapshot); err != nil {
		panic(err) // the store wrote it
	}
	l.plane.Log.Forgive(audit.QuorumLost, audit.APIOutage)
	l.plane.Restored()
}

func (l *Lab) shutDown() (err error) {
	defer func() { go l.hangUp() }()
	if l.watcher != nil {
		final := l.Violations()
		l.mu.Lock()
		l.final = &final
		l.mu.Unlock()
		l.plane.Log.Arm(false)
		l.plane.Etcd.Abandon()
	}
	l.cancel()
	// All at once, or the hosts that are left would keep the controllers busy with those that have gone.
	var halting sync.WaitGroup
	for _, m := range l.machines {
		halting.Go(m.Close)
	}
	halting.Wait()
	for _, closer := range l.closers {
		err = errors.Join(err, closer())
	}
	return err
}
