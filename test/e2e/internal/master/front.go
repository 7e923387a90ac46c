//go:build linux

package master

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"slices"
	"strconv"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	simulated "github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

const (
	backendAddress = "127.0.0.1:" + backendPort
	userHeader     = "X-Remote-User"
	groupHeader    = "X-Remote-Group"
)

var masterUser = api.User{Name: "system:openshift-master", Groups: []string{"system:masters"}}

// front passes Kubernetes' paths to kube-apiserver, and answers OpenShift's with the built-in lab's code.
type front struct {
	settings api.Config
	// vouching shows the front proxy's certificate, with which kube-apiserver believes the user headers.
	vouching, plain http.RoundTripper
	own             *kubeapi.Client
}

func newFront(config *simulated.Config, version string) (*front, error) {
	clientCAs, clientErr := pool(config.Resolve(config.ServingInfo.ClientCA))
	serverCAs, serverErr := pool(config.Resolve(config.ServiceAccountConfig.MasterCA))
	proxy := config.AggregatorConfig.ProxyClientInfo
	certificate, err := tls.LoadX509KeyPair(config.Resolve(proxy.CertFile), config.Resolve(proxy.KeyFile))
	if err := errors.Join(clientErr, serverErr, err); err != nil {
		return nil, err
	}
	transport := func(certificates ...tls.Certificate) http.RoundTripper {
		return &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true,
			TLSClientConfig: &tls.Config{RootCAs: serverCAs, ServerName: "kubernetes", Certificates: certificates, MinVersion: tls.VersionTLS12}}
	}
	f := &front{
		settings: api.Config{Release: blueprint.Release(version), Build: version, ClientCAs: clientCAs, DefaultNodeSelector: config.ProjectConfig.DefaultNodeSelector},
		vouching: transport(certificate), plain: transport(),
	}
	f.own = caller{front: f, user: masterUser}.client()
	return f, nil
}

func pool(file string) (*x509.CertPool, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return pki.Pool(content)
}

// caller makes requests to kube-apiserver as whoever called the front, so that real RBAC decides.
type caller struct {
	front *front
	// user is set for a client certificate. A token is for kube-apiserver to check.
	user  api.User
	token string
}

func (c caller) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del(userHeader)
	request.Header.Del(groupHeader)
	if c.user.Name == "" {
		request.Header.Set("Authorization", c.token)
		return c.front.plain.RoundTrip(request)
	}
	request.Header[userHeader], request.Header[groupHeader] = []string{c.user.Name}, c.user.Groups
	return c.front.vouching.RoundTrip(request)
}

func (c caller) client() *kubeapi.Client {
	return &kubeapi.Client{HTTP: &http.Client{Transport: c}, Server: "https://" + backendAddress}
}

// identify tries a token before a certificate, as OpenShift does and Kubernetes does not.
func (f *front) identify(r *http.Request) (caller, error) {
	c := caller{front: f, token: r.Header.Get("Authorization")}
	if c.token != "" || len(r.TLS.PeerCertificates) == 0 {
		return c, nil
	}
	leaf := r.TLS.PeerCertificates[0]
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: f.settings.ClientCAs, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		return c, api.ErrUnauthorized
	}
	c.user = api.User{Name: leaf.Subject.CommonName, Groups: leaf.Subject.Organization}
	return c, nil
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := f.serve(w, r); err != nil {
		api.Refuse(w, err)
	}
}

func (f *front) serve(w http.ResponseWriter, r *http.Request) error {
	c, err := f.identify(r)
	if err != nil {
		return err
	}
	path := "/" + strings.Trim(r.URL.Path, "/")
	access, known := api.Route(r.Method, path)
	watching, _ := strconv.ParseBool(r.URL.Query().Get("watch"))
	switch {
	case ownDocument(path):
		api.NewServer(api.NewStore(), f.settings).ServeAs(api.Admin, w, r)
		return nil
	case known && access.Resource.OpenShift() && !watching && (access.Verb != "delete" || access.Name != ""):
		return f.serveOpenShift(c, access, w, r)
	case known && access.Resource == api.Pods && access.Verb == "create" && access.Name == "":
		if err := f.admitPod(c, access.Namespace, r); err != nil {
			return err
		}
	}
	proxy := &httputil.ReverseProxy{
		Transport: c, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "https", backendAddress },
		ModifyResponse: func(response *http.Response) error {
			if known && custom(access.Resource) && watching && response.StatusCode == http.StatusOK {
				convertWatch(response)
			}
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
	return nil
}

// ownDocument says whether only OpenShift has the path, or gives another answer there.
func ownDocument(path string) bool {
	return slices.Contains([]string{"/version", "/version/openshift", "/healthz/ready", "/oapi", "/oapi/v1",
		"/apis/project.openshift.io/v1", "/apis/authorization.openshift.io/v1"}, path)
}

func (f *front) serveOpenShift(c caller, access api.Access, w http.ResponseWriter, r *http.Request) error {
	origin := storage{kubeapi.Origin{Context: r.Context(), Client: c.client()}}
	replica := api.NewReplica(origin)
	if err := origin.load(replica, access); err != nil {
		return err
	}
	if access.Verb == "create" && access.Namespace != "" {
		if err := f.loadNamespace(r, replica, access.Namespace); err != nil {
			return err
		}
	}
	// Each read and write of the replica is authorized as the caller's.
	api.NewServer(replica, f.settings).ServeAs(api.Admin, w, r)
	return nil
}

func (f *front) ownStorage(r *http.Request) storage {
	return storage{kubeapi.Origin{Context: r.Context(), Client: f.own}}
}

func (f *front) loadNamespace(r *http.Request, replica *api.Store, name string) error {
	return f.ownStorage(r).load(replica, api.Access{Resource: api.Namespaces, Name: name})
}

// admitPod applies the project's node selector and the security context constraints to the request's pod.
func (f *front) admitPod(c caller, namespace string, r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	pod, err := api.ParseJSON(body)
	if err != nil || pod == nil {
		return &api.StatusError{Code: http.StatusUnsupportedMediaType, Message: "the stand-in admits pods only as JSON"}
	}
	replica := api.NewReplica(f.ownStorage(r))
	if err := errors.Join(f.loadNamespace(r, replica, namespace), f.ownStorage(r).load(replica, api.Access{Resource: api.SCCs})); err != nil {
		return err
	}
	// OpenShift's controllers have accounts of their own, which hold no constraint. Here they use the master's.
	creator := c.user
	if creator.Name == masterUser.Name {
		creator = api.ServiceAccountUser("openshift-infra", "controllers")
	}
	client := replica.As(creator)
	client.DefaultNodeSelector = f.settings.DefaultNodeSelector
	if pod.Namespace() == "" {
		pod.Set(namespace, "metadata", "namespace")
	}
	if err := client.AdmitPod(pod); err != nil {
		return err
	}
	body = pod.JSON()
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}
