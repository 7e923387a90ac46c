package apiserver

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Config describes one master's API process.
type Config struct {
	Release             string // "3.9", "3.10" or "3.11"
	ClientCAs           *x509.CertPool
	DefaultNodeSelector string
	Build               string                  // such as "3.10.1"; empty is the release's first
	Etcd                func() error            // why etcd cannot be used; nil is always healthy
	KubeletHealth       func(node Object) error // why a kubelet does not answer; with nil none does
	KubeletExec         func(node, pod Object, command []string) ([]byte, error)

	// PodPresetAPI serves the alpha group settings.k8s.io. The others switch admission plug-ins on.
	PodPresetAPI, PodPresetAdmission, PodNodeConstraints, AlwaysPullImages bool
	// AllowedRegistries are the patterns of the registries that an image stream may newly name. Nil allows all.
	AllowedRegistries []string
	// Gates holds the feature gates that are set either way.
	Gates map[string]bool
}

// Server is one master's API process.
type Server struct {
	store   *Store
	config  Config
	closed  chan struct{}
	close   func()
	clients sync.Map // verified certificates, as raw bytes, to their User
}

// NewServer starts serving a store.
func NewServer(store *Store, config Config) *Server {
	store.beginServing(config.Release)
	s := &Server{store: store, config: config, closed: make(chan struct{})}
	s.close = sync.OnceFunc(func() {
		store.servers.Delete(s)
		close(s.closed)
	})
	store.servers.Store(s, true)
	return s
}

// Close ends the server's watches.
func (s *Server) Close() { s.close() }

// TLSConfig returns the settings for a listener in front of a Server.
func TLSConfig(certificate tls.Certificate) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert,
		MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12, CurvePreferences: []tls.CurveID{tls.CurveP256}}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if user, ok := s.authenticate(r); ok {
		s.ServeAs(user, w, r)
	} else {
		Refuse(w, ErrUnauthorized)
	}
}

// ErrUnauthorized answers credentials that are not valid.
var ErrUnauthorized = &StatusError{Code: http.StatusUnauthorized, Reason: "Unauthorized", Message: "Unauthorized"}

// ServeAs answers a request whose user is already known.
func (s *Server) ServeAs(user User, w http.ResponseWriter, r *http.Request) {
	if err := s.serve(user, w, r); err != nil {
		Refuse(w, err)
	}
}

// Refuse sends an error as a Status.
func Refuse(w http.ResponseWriter, err error) {
	status := &StatusError{Code: http.StatusInternalServerError, Message: err.Error()}
	errors.As(err, &status)
	respond(w, status.Code, status.object())
}

func (s *Server) serve(user User, w http.ResponseWriter, r *http.Request) error {
	path := "/" + strings.Trim(r.URL.Path, "/")
	if strings.HasPrefix(path, "/healthz") {
		return s.serveHealth(w, path)
	}
	if slices.ContainsFunc(s.withheld(), func(r *Resource) bool { return strings.HasPrefix(path, "/apis/"+r.Group()) }) {
		return errNoSuchPath
	}
	if document := s.document(path); document != nil {
		if r.Method != http.MethodGet {
			return errMethod
		}
		respond(w, http.StatusOK, document)
		return nil
	}
	call, found := route(r.Method, path)
	if !found {
		return s.serveAggregated(w, path)
	}
	if call.Resource == ServiceBrokers {
		if err := s.reachAggregated(call.apiVersion); err != nil {
			return err
		}
	}
	call.server, call.writer, call.request = s, w, r
	call.client = &Client{DefaultNodeSelector: s.config.DefaultNodeSelector, store: s.store, user: user, release: s.config.Release, withoutPriorities: !s.config.hasPriorities()}
	if err := s.etcdHealth(); err != nil {
		return err
	}
	return call.serve()
}

// withheld lists the resources whose group this server lacks.
func (s *Server) withheld() (resources []*Resource) {
	if !s.config.PodPresetAPI {
		resources = append(resources, PodPresets)
	}
	if before311(s.config.Release) {
		resources = append(resources, PriorityClasses)
	}
	return resources
}

// authenticate tries a token first, unlike plain Kubernetes: a pod that adds its
// token to a node's kubeconfig acts as its service account, not as the node.
func (s *Server) authenticate(r *http.Request) (User, bool) {
	if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return s.store.UserOfToken(token)
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		return s.userOfCertificate(r.TLS.PeerCertificates[0])
	}
	return anonymous, true
}

func (s *Server) userOfCertificate(certificate *x509.Certificate) (User, bool) {
	if user, known := s.clients.Load(string(certificate.Raw)); known {
		return user.(User), time.Now().Before(certificate.NotAfter)
	}
	if s.config.ClientCAs == nil {
		return User{}, false
	}
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: s.config.ClientCAs, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		return User{}, false
	}
	user := User{certificate.Subject.CommonName, append(slices.Clone(certificate.Subject.Organization), authenticated)}
	s.clients.Store(string(certificate.Raw), user)
	return user, true
}

func (s *Server) etcdHealth() error {
	if s.config.Etcd == nil {
		return nil
	}
	return s.config.Etcd()
}

func respond(w http.ResponseWriter, code int, body Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	buffer := answers.Get().(*[]byte)
	defer answers.Put(buffer)
	*buffer = append(appendObject((*buffer)[:0], body), '\n')
	_, _ = w.Write(*buffer) // a client that has gone needs no answer
}

var answers = sync.Pool{New: func() any { return new([]byte) }}
