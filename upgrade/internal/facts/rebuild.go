package facts

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
)

// Saved is what a backup has of a lost host. Archive is empty if there is none.
type Saved struct {
	Archive string
	Files   host.Files
}

// OnlyOnFirst reports whether a file is one that the installer leaves only on the first master or etcd host.
func OnlyOnFirst(file string) bool {
	return file == CASerial || under(file, path.Dir(EtcdCA), path.Dir(CatalogCA))
}

// WorthSaving reports whether a rebuilt host needs the lost one's file: for itself, or for the names in it.
func WorthSaving(file string) bool {
	return OnlyOnFirst(file) || strings.HasSuffix(file, ".crt") && under(file, MasterDir, EtcdDir)
}

// Donors are the survivors from which a master or a member is rebuilt. Each is nil if the host lacks that role, or keeps it.
type Donors struct{ Master, Member *Host }

// Donation is what they have.
type Donation struct {
	MasterFiles host.Files
	// EtcdCA has the files of the survivor that has etcd's CA, if one does.
	EtcdCA host.Files
	// Members is etcd's own list.
	Members []etcd.Member
}

// NetworkName is what the other hosts call a host.
func (h *Host) NetworkName() string {
	if h.Kubelet != nil {
		return h.Kubelet.NodeName
	}
	return strings.ToLower(h.Hostname)
}

// OwnNames lists the names and addresses that a host goes by.
func (h *Host) OwnNames() []string {
	return slices.Concat([]string{h.Name}, h.ownNames(), h.PublicNames)
}

// IsMember reports whether an entry in etcd's list is the host's, by its name or by an address.
func (h *Host) IsMember(member etcd.Member) bool {
	short, _, _ := strings.Cut(h.NetworkName(), ".")
	return slices.ContainsFunc(append(h.OwnNames(), short), func(name string) bool {
		return name != "" && (strings.EqualFold(name, member.Name) || slices.ContainsFunc(member.PeerURLs, func(peer string) bool { return HostOf(peer) == name }))
	})
}

// HostOf is the name or address in a URL.
func HostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}
