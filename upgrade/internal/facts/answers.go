package facts

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Questions is what an operation needs to have read before its steps are worked out, beyond what every one does.
type Questions struct {
	// Newcomers lists the hosts that are to join, by the Blueprint that they share.
	Newcomers []Blueprint
	// Leaving lists the Nodes whose machines go, or have gone.
	Leaving []*kube.Node
	// Updates and Reboots list the hosts that are asked whether they need either.
	Updates, Reboots []*Host
	// Donors is zero unless a master or a member is rebuilt.
	Donors Donors
	// Certificates asks for all that the hosts and the API hold.
	Certificates bool
}

// Blueprint is what the newcomers of one node group are built to.
type Blueprint struct {
	Hosts []*Host
	// Config is the group's node-config.yaml.
	Config string
	// Model is the present node that they take after, and Images are those that they pull.
	Model  *Host
	Images []string
}

// APIName is the name by which the newcomers will look for the API. It is empty if their model has none.
func (b Blueprint) APIName() string {
	return HostOf(b.Model.APIEndpoint().Server)
}

// NamedFiles lists the files that the Config names, and that the node needs in order to start.
func (b Blueprint) NamedFiles() []string { return slices.Sorted(maps.Values(NeedsOf(b.Config).Files)) }

// Answers is what those questions gave. It is read once for each plan.
type Answers struct {
	// Intakes and Patches are keyed by host.
	Intakes map[string]*Intake
	Patches map[string]Patches
	// Subnets is keyed by Node, and is empty under another network than OpenShift SDN.
	Subnets map[string]kube.HostSubnet
	// Volumes maps each Node that leaves to the PersistentVolumes on its own disks.
	Volumes  map[string][]string
	Donation Donation
	// Holdings is nil unless it was asked for.
	Holdings *Holdings
	Err      error
}

// Intake is what is known of a host that is to join.
type Intake struct {
	Blueprint
	host.Newcomer
	settings.Setup
	// Has is what its model has. Files holds the host's own of the same paths, and the IntakeFiles.
	Has   host.Model
	Files host.Files
	// SeenAs has, by master, the addresses that it finds for the node's name.
	SeenAs map[string][]string
	// Refused says why its model cannot get some of the images.
	Refused map[string]string
	Err     error
}

// The files of a bare host that are edited, or that tell what has to be.
const (
	HostResolvConf = "/etc/resolv.conf"
	IPTablesRules  = "/etc/sysconfig/iptables"
	SSHDConfig     = "/etc/ssh/sshd_config"
	FSTab          = "/etc/fstab"
	Multipath      = "/etc/multipath.conf"
	Swaps          = "/proc/swaps"
	StorageSetup   = "/etc/sysconfig/docker-storage-setup"
	// DockerStorage is what Docker makes of the StorageSetup at its first start.
	DockerStorage = "/etc/sysconfig/docker-storage"
)

// IntakeFiles lists those files.
var IntakeFiles = []string{HostResolvConf, IPTablesRules, SSHDConfig, FSTab, Swaps, StorageSetup, DockerStorage, NodeResolvConf}

// HasStorage reports whether Docker's storage is set up already. It is then left alone.
func (i *Intake) HasStorage() bool {
	return envfile.Parse(i.Files[DockerStorage].Content).Get("DOCKER_STORAGE_OPTIONS") != ""
}

// Devices lists the storage devices that Docker will take, unless it has its storage already.
func (i *Intake) Devices() []string {
	switch {
	case i.HasStorage():
		return nil
	case i.Overlay2:
		return strings.Fields(i.StorageDevice)
	}
	setup := i.Files[StorageSetup]
	if i.CopiesStorage() {
		setup = i.Has.Files[StorageSetup]
	}
	var devices []string
	for _, device := range strings.Fields(envfile.Parse(setup.Content).Get("DEVS")) {
		devices = append(devices, path.Join("/dev", strings.TrimPrefix(device, "/dev/")))
	}
	return devices
}

// CopiesStorage reports whether the host gets its model's StorageSetup. One that names a device or volume group of its own keeps that.
func (i *Intake) CopiesStorage() bool {
	own := envfile.Parse(i.Files[StorageSetup].Content)
	return !i.Overlay2 && own.Get("DEVS") == "" && own.Get("VG") == ""
}

// NameServers lists the site's servers. Once the host resolves through its own dnsmasq, the node's file has them.
func (i *Intake) NameServers() (servers []string) {
	for _, file := range []string{HostResolvConf, NodeResolvConf} {
		for line := range strings.Lines(string(i.Files[file].Content)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" && words[1] != i.Address && !net.ParseIP(words[1]).IsLoopback() {
				servers = append(servers, words[1])
			}
		}
		if len(servers) > 0 {
			break
		}
	}
	return servers
}

// AsPlanned is a bare host as it will be on a node-config.yaml, which says what it runs on.
func (h *Host) AsPlanned(config *yamledit.Document) *Host {
	planned, kubelet := *h, *h.Kubelet
	kubelet.Config = config
	planned.Kubelet = &kubelet
	return &planned
}

// Patches is what a host is due.
type Patches struct {
	// Updates names the packages that have one.
	Updates []string
	Reboot  bool
	Err     error
}

// HeldPackages are those that no update of the operating system may change, whether the excluders keep them back or not.
func (h *Host) HeldPackages() []string {
	held := []string{h.prefix, h.prefix + "-*", "etcd", "cri-o", "cri-tools"}
	if !h.Packages["docker"].Is(settings.OldestDocker) {
		held = append(held, "docker*")
	}
	return held
}

// SubnetRoom is how many nodes the pod network has room for.
func (c *Cluster) SubnetRoom() int {
	// The keys of one network: its range, and the bits that each node gets of it.
	networks := [][2]string{{"networkConfig.clusterNetworkCIDR", "networkConfig.hostSubnetLength"}}
	for i := 0; ; i++ {
		key := fmt.Sprint("networkConfig.clusterNetworks.", i)
		if c.masterSetting(key+".cidr") == "" {
			break
		}
		networks = append(networks[:i], [2]string{key + ".cidr", key + ".hostSubnetLength"})
	}
	room := 0
	for _, keys := range networks {
		network, rangeErr := netip.ParsePrefix(c.masterSetting(keys[0]))
		bits, bitsErr := strconv.Atoi(c.masterSetting(keys[1]))
		if spare := 32 - network.Bits() - bits; rangeErr == nil && bitsErr == nil && spare >= 0 {
			room += 1 << min(spare, 24)
		}
	}
	return room
}

// ProxiesTo reports whether a master's API would send its requests for a name to a proxy.
func (h *Host) ProxiesTo(name string) bool {
	return proxied(envfile.Parse(h.Files[MasterEnv].Content), name)
}
