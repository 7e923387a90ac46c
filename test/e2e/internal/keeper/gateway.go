//go:build linux

package keeper

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"regexp"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// Inside the lab these names lead to the keeper, so the .repo files that the installer left and that
// okdup writes work unchanged.
var mirrorNames = []string{"mirror.centos.org", "vault.centos.org"}

// OKD's masters import the image streams from these. At loopback that fails at once.
var registryNames = []string{"docker.io", "registry-1.docker.io", "quay.io", "registry.access.redhat.com", "registry.example.com"}

var repositoryPath = regexp.MustCompile(`^/(?:centos/7|7\.9\.2009)/(?:(os|updates)/x86_64|paas/x86_64/(openshift-origin3\d+))/(.+)$`)

// serveGateway serves the yum repositories and the images for as long as the keeper lives.
func (k *keeper) serveGateway() error {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if match := repositoryPath.FindStringSubmatch(r.URL.Path); match != nil {
			http.ServeFile(w, r, filepath.Join(k.parts, "repos", match[1]+match[2], match[3]))
		} else {
			http.NotFound(w, r)
		}
	})
	registry := catalog.NewRegistry(k.Cluster)
	registry.PublishNewer()
	mux.HandleFunc(docker.RegistryPath, func(w http.ResponseWriter, r *http.Request) {
		image, err := registry.Pull(r.URL.Query().Get("name"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		for i, entry := range image.Files {
			image.Files[i] = realFile(entry)
		}
		system.Failed("Sending an image", json.NewEncoder(w).Encode(image))
	})

	certificate, certificateErr := k.webCA.Issue(pki.Subject{CommonName: mirrorNames[0], Hosts: mirrorNames, Server: true}).TLS()
	plain, plainErr := net.Listen("tcp4", blueprint.GatewayIP+":80")
	secure, err := tls.Listen("tcp4", blueprint.GatewayIP+":443", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err := errors.Join(certificateErr, plainErr, err); err != nil {
		return err
	}
	for _, listener := range []net.Listener{plain, secure} {
		go func() { system.Failed("The gateway", http.Serve(listener, mux)) }()
	}
	return nil
}

// realFile turns a program of the built-in lab's images into the real one, or into its stand-in.
func realFile(entry vfs.Entry) vfs.Entry {
	switch program, version, isProgram := proc.ProgramIn(entry.Data); {
	case !isProgram:
		return entry
	case program == "etcd" || program == "etcdctl":
		return vfs.Link(entry.Path, filepath.Join(system.RealDir, program))
	case version == "":
		return vfs.File(entry.Path, 0o755, "#!"+system.StandIn+" 0\n")
	default:
		return vfs.File(entry.Path, 0o755, "#!"+system.StandIn+" "+version+"\n")
	}
}
