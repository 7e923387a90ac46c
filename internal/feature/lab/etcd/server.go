package etcd

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const (
	serverFlags = "version name= data-dir= listen-client-urls= advertise-client-urls= listen-peer-urls= initial-advertise-peer-urls= " +
		"initial-cluster= initial-cluster-state= initial-cluster-token= cert-file= key-file= ca-file= trusted-ca-file= client-cert-auth? " +
		"peer-cert-file= peer-key-file= peer-ca-file= peer-trusted-ca-file= peer-client-cert-auth? quota-backend-bytes="
	// snapshotPath stands in for the gRPC call that streams a snapshot.
	snapshotPath = "/etcdserverpb.Maintenance/Snapshot"
)

// settings reads a flag, or else the environment variable that stands for it.
type settings struct {
	*getopt.Options
	p      *proc.Process
	prefix string
}

func (s settings) get(name string) string {
	if s.Has(name) {
		return cmp.Or(s.Value(name), "true")
	}
	return s.p.Getenv(s.prefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
}

// Server is the etcd program.
func (c *Cluster) Server(p *proc.Process) int {
	options, err := getopt.Parse(p.Args[1:], serverFlags)
	if err != nil {
		return p.Fail(2, "%v", err)
	}
	if options.Has("version") {
		p.Printf("etcd Version: %s\nGo OS/Arch: linux/amd64\n", p.Version)
		return 0
	}
	if err := c.serve(p, settings{options, p, "ETCD_"}); err != nil {
		return p.Complain(1, "etcdmain: %v", err)
	}
	return 0
}

func (c *Cluster) serve(p *proc.Process, s settings) error {
	dataDir := cmp.Or(s.get("data-dir"), cmp.Or(s.get("name"), "default")+".etcd")
	owned := "member/snap/db"
	if s.get("initial-cluster-state") == "existing" && !p.FS.Exists(path.Join(dataDir, identityFile)) {
		if err := c.bootstrap(p, s, dataDir); err != nil {
			return err
		}
	}
	// What a member has written itself is its own.
	if s.get("initial-cluster-state") == "existing" {
		owned = "."
	}
	id, err := p.FS.ReadFile(path.Join(dataDir, identityFile))
	if err != nil || !p.FS.Exists(path.Join(dataDir, "member/snap/db")) {
		return fmt.Errorf("no data in %s, and the member has already been bootstrapped", dataDir)
	}
	// The host's service runs as the user etcd, and a pod as root.
	if uid, exists := p.FS.Users().ID("etcd"); exists && p.Group.Unit != "" {
		if info, err := p.FS.Stat(path.Join(dataDir, owned)); err == nil && info.UID != uid {
			return fmt.Errorf("cannot access data directory: open %s: permission denied", dataDir)
		}
	}
	if err := p.FS.WriteFile(path.Join(dataDir, ".touch"), nil, 0o600); err != nil {
		return fmt.Errorf("cannot access data directory: %w", err)
	}
	if err := p.FS.Remove(path.Join(dataDir, ".touch")); err != nil {
		return err
	}
	m, history, err := c.admit(string(id), p.Version)
	if err != nil {
		return err
	}
	alone := len(c.peersOf(history)) == 1
	if !alone && !slices.Contains(strings.Split(strings.ReplaceAll(s.get("listen-peer-urls"), "0.0.0.0", p.Kernel.Net.IP()), ","), m.PeerURLs[0]) {
		return fmt.Errorf("the other members know this one as %s, where it does not listen", m.PeerURLs[0])
	}
	if err := listen(p, s, "peer-", s.get("listen-peer-urls"), http.NotFoundHandler()); err != nil {
		return err
	}
	if err := listen(p, s, "", s.get("listen-client-urls"), c.handler(m, history, p.Version)); err != nil {
		return err
	}
	save := func(database []byte) {
		_ = p.FS.WriteFile(path.Join(dataDir, "member/snap/db"), database, 0o600) // a folder that was taken away gets none
	}
	if err := trustedByPeers(p, s); err != nil && !alone {
		p.Println("rafthttp: health check for peer could not connect:", err)
		<-p.Context().Done()
		return nil
	}
	c.join(m, history, p.Version, strings.Split(s.get("advertise-client-urls"), ","), save)
	p.AtExit(func() { c.leave(m) })
	if c.changed.Until(p.Context(), func() bool { return c.healthy(m) }) {
		p.Println("etcdmain: ready to serve client requests")
		p.Ready()
	}
	<-p.Context().Done()
	return nil
}

// trustedByPeers judges the certificate that the member has started with.
func trustedByPeers(p *proc.Process, s settings) error {
	config, err := link.TLS(p.FS, cmp.Or(s.get("peer-trusted-ca-file"), s.get("peer-ca-file")), s.get("peer-cert-file"), s.get("peer-key-file"))
	if err != nil || len(config.Certificates) == 0 {
		return err
	}
	_, err = config.Certificates[0].Leaf.Verify(x509.VerifyOptions{
		Roots: config.RootCAs, DNSName: p.Kernel.Net.IP(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return err
}

func listen(p *proc.Process, s settings, side, urls string, handler http.Handler) error {
	if urls == "" {
		return errors.New("no listen URLs are set")
	}
	for text := range strings.SplitSeq(urls, ",") {
		address, err := url.Parse(text)
		if err != nil {
			return err
		}
		var config *tls.Config
		if address.Scheme == "https" {
			ca := cmp.Or(s.get(side+"trusted-ca-file"), s.get(side+"ca-file"))
			if config, err = link.TLS(p.FS, ca, s.get(side+"cert-file"), s.get(side+"key-file")); err != nil {
				return err
			}
			if len(config.Certificates) == 0 {
				return fmt.Errorf("cannot listen on TLS for %s: KeyFile and CertFile are not presented", address.Host)
			}
			if ca != "" {
				config.ClientAuth = tls.RequireAndVerifyClientCert
			}
		}
		if _, err := link.Serve(p, address.Host, config, handler); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) handler(self *member, h *history, version string) http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, body func() any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body()) // a client that left needs no answer
		})
	}
	answer("GET /version", func() any {
		_, cluster := c.describe(h)
		return map[string]string{"etcdserver": version, "etcdcluster": cluster}
	})
	answer("GET /v2/members", func() any {
		members, _ := c.describe(h)
		return map[string][]member{"members": members}
	})
	answer("GET /v2/stats/self", func() any { return map[string]string{"name": self.Name, "id": self.ID} })
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if !c.healthy(self) {
			http.Error(w, `{"health": "false"}`, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, `{"health": "true"}`)
	})
	mux.HandleFunc("POST "+membersPath, func(w http.ResponseWriter, r *http.Request) { c.serveMembers(h, w, r) })
	mux.HandleFunc("POST "+rangePath, func(w http.ResponseWriter, r *http.Request) { c.serveRange(self, w, r) })
	mux.HandleFunc("POST "+snapshotPath, func(w http.ResponseWriter, _ *http.Request) {
		snapshot, err := c.Snapshot()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(snapshot) // a cut copy fails its checksum
	})
	return mux
}
