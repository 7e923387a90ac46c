package templates

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/okdup/okdup/internal/release"
)

// NodeService returns the kubelet's launcher, its unit, and the rule that
// clears the SDN's state at boot.
func NodeService(product Product) ([]File, error) { return nodeService(product, "docker.service") }

// CRIONodeService is NodeService for a node whose pods CRI-O runs. Builds still use Docker, where it is installed.
func CRIONodeService(product Product) ([]File, error) {
	return nodeService(product, "docker.service cri-o.service")
}

func nodeService(product Product, runtimes string) ([]File, error) {
	service, err := nodeUnit(product)
	if err != nil {
		return nil, err
	}
	unit, err := expandFile("/etc/systemd/system/"+service+".service", 0o644, "node/node.service", struct{ Name, Runtimes string }{service, runtimes})
	if err != nil {
		return nil, err
	}
	return []File{
		scriptFile("/usr/local/bin/openshift-node", 0o500, "node/openshift-node.sh"),
		unit,
		plainFile("/etc/tmpfiles.d/cleanup-cni.conf", "node/cleanup-cni.conf"),
	}, nil
}

// DNSOptions are the settings of a node's dnsmasq. The zero value is the default.
type DNSOptions struct {
	CacheNegative    bool     // remember that a name does not exist
	NegativeTTL      int      // for so many seconds; read only with CacheNegative
	ExceptInterfaces []string // where not to listen; nil means lo, empty means nowhere
	OmitDispatcher   bool     // leave out the NetworkManager script
}

// DNS returns dnsmasq's configuration and unit override, and the NetworkManager
// script that makes it the host's resolver.
func DNS(options DNSOptions) ([]File, error) {
	if options.CacheNegative && options.NegativeTTL < 0 {
		return nil, fmt.Errorf("dnsmasq's negative TTL is %d: use 0 or more seconds", options.NegativeTTL)
	}
	if options.ExceptInterfaces == nil {
		options.ExceptInterfaces = []string{"lo"}
	}
	for _, name := range options.ExceptInterfaces {
		if err := requireWord("dnsmasq's excepted interface", name); err != nil {
			return nil, err
		}
	}
	config, err := expandFile("/etc/dnsmasq.d/origin-dns.conf", 0o644, "dns/origin-dns.conf", options)
	if err != nil {
		return nil, err
	}
	files := []File{config, plainFile("/etc/systemd/system/dnsmasq.service.d/override.conf", "dns/override.conf")}
	if !options.OmitDispatcher {
		files = append(files, scriptFile("/etc/NetworkManager/dispatcher.d/99-origin-dns.sh", 0o755, "dns/99-origin-dns.sh"))
	}
	return files, nil
}

// TunedOptions are the inotify limits of the node profile. Zero means the default.
type TunedOptions struct {
	MaxUserWatches   int // 65536
	MaxUserInstances int // 8192
}

// Tuned returns the three tuned profiles and the rules that choose among them.
func Tuned(options TunedOptions) ([]File, error) {
	if options.MaxUserWatches < 0 || options.MaxUserInstances < 0 {
		return nil, fmt.Errorf("inotify limits of %d watches and %d instances: neither may be negative",
			options.MaxUserWatches, options.MaxUserInstances)
	}
	options.MaxUserWatches = cmp.Or(options.MaxUserWatches, 65536)
	options.MaxUserInstances = cmp.Or(options.MaxUserInstances, 8192)
	node, err := expandFile("/etc/tuned/openshift-node/tuned.conf", 0o644, "tuned/openshift-node.conf", options)
	if err != nil {
		return nil, err
	}
	return []File{
		plainFile("/etc/tuned/openshift/tuned.conf", "tuned/openshift.conf"),
		plainFile("/etc/tuned/openshift-control-plane/tuned.conf", "tuned/openshift-control-plane.conf"),
		node,
		plainFile("/etc/tuned/recommend.conf", "tuned/recommend.conf"),
	}, nil
}

// vault holds OKD's repositories, since CentOS 7's mirrors have closed.
const vault = "https://vault.centos.org/7.9.2009/paas/x86_64/"

// OriginRepository returns the yum repository file for a release of OKD. An empty baseURL means the CentOS vault.
func OriginRepository(r *release.Release, baseURL string) (File, error) {
	baseURL = cmp.Or(baseURL, vault+r.RepositoryFolder()+"/")
	// The error leaves the address out, as it may hold a password.
	parsed, err := url.Parse(baseURL)
	if err != nil || requireWord("", baseURL) != nil || !slices.Contains([]string{"http", "https", "ftp", "file"}, parsed.Scheme) {
		return File{}, errors.New("the origin repository's address must be one http, https, ftp or file URL, without spaces")
	}
	source := r.Sources[release.Origin]
	values := struct{ ID, Release, URL string }{source.Repository, r.Name, baseURL}
	return expandFile("/etc/yum.repos.d/"+source.RepositoryFile+".repo", 0o644, "yum/origin.repo", values)
}
