package kubelet

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// request is a certificate that the kubelet is waiting for.
type request struct {
	// kind is "client" or "server".
	kind    string
	key     []byte
	subject pki.Subject
	// name is fixed in advance only by the blocking bootstrap, which so finds its request again.
	name  string
	filed string
}

func (k *kubelet) certFile(name string) string {
	return path.Join(k.flags.Get("cert-dir", "/var/lib/kubelet/pki"), name)
}

func (k *kubelet) currentFile(kind string) string {
	return k.certFile("kubelet-" + kind + "-current.pem")
}

func (k *kubelet) storedPair(kind string) (tls.Certificate, bool) {
	pair, err := link.KeyPair(k.p.FS, k.currentFile(kind), k.currentFile(kind))
	return pair, err == nil && time.Now().Before(pair.Leaf.NotAfter)
}

func (k *kubelet) subject() pki.Subject {
	return pki.Subject{CommonName: "system:node:" + k.name, Groups: []string{"system:nodes"}}
}

func (k *kubelet) newClientRequest() *request {
	return &request{kind: "client", key: pki.NewKey(), subject: k.subject()}
}

func (k *kubelet) newServingRequest() *request {
	r := &request{kind: "server", key: pki.NewKey(), subject: k.subject()}
	r.subject.Hosts = []string{k.name, k.Host.IP}
	for _, address := range k.cloudAddresses() {
		r.subject.Hosts = append(r.subject.Hosts, address.Address)
	}
	return r
}

// loadIdentity uses the kubeconfig if it holds a valid certificate, and otherwise begins the bootstrap.
func (k *kubelet) loadIdentity() error {
	api, err := link.FromKubeconfig(k.p, k.flags.Get("kubeconfig", ""))
	bootstrapFile := k.flags.Get("bootstrap-kubeconfig", "")
	if bootstrapFile == "" || err == nil && api.User != "" {
		k.api = api
		return err
	}
	if k.bootstrap, err = link.FromKubeconfig(k.p, bootstrapFile); err != nil {
		return fmt.Errorf("unable to load bootstrap kubeconfig: %w", err)
	}
	if _, ok := k.storedPair("client"); ok {
		return k.adoptClientCertificate()
	}
	k.clientRequest = k.newClientRequest()
	if k.BackgroundBootstrap {
		return k.writeKubeconfig()
	}

	keyFile := k.certFile("kubelet-client.key.tmp")
	if key, err := k.p.FS.ReadFile(keyFile); err == nil {
		k.clientRequest.key = key
	}
	digest := sha256.Sum256(slices.Concat(k.clientRequest.key, []byte(k.name)))
	k.clientRequest.name = "node-csr-" + base64.RawURLEncoding.EncodeToString(digest[:])
	return k.p.FS.Put(vfs.File(keyFile, 0o600, string(k.clientRequest.key)))
}

func (k *kubelet) writeKubeconfig() error {
	user := pki.User{ClientCertificate: k.currentFile("client"), ClientKey: k.currentFile("client")}
	config := pki.NewKubeconfig(k.bootstrap.Server, k.bootstrap.CA, "default-auth", user)
	return k.p.FS.Put(vfs.File(k.flags.Get("kubeconfig", ""), 0o600, string(config.YAML())))
}

func (k *kubelet) adoptClientCertificate() (err error) {
	if err = k.writeKubeconfig(); err == nil {
		k.api, err = link.FromKubeconfig(k.p, k.flags.Get("kubeconfig", ""))
	}
	return err
}

func (k *kubelet) requestCertificates() {
	if r := k.clientRequest; r != nil && k.obtain(r, k.bootstrap) {
		k.clientRequest = nil
		_ = k.p.FS.Remove(k.certFile("kubelet-client.key.tmp")) // only the blocking bootstrap leaves one
		k.failed("Unable to use the new client certificate", k.adoptClientCertificate())
		k.connect()
	}
	k.renewClient()
	requester := k.api
	if requester == nil && k.BackgroundBootstrap {
		requester = k.bootstrap
	}
	if r := k.servingRequest; r != nil && requester != nil && k.obtain(r, requester) {
		k.servingRequest = nil
		if pair, ok := k.storedPair("server"); ok {
			k.serving.Store(&pair)
		}
	}
}

// obtain files the request if need be, and stores the certificate once it has been issued.
func (k *kubelet) obtain(r *request, requester *link.Client) bool {
	const collection = "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests"
	if r.filed == "" || k.Store.Get(apiserver.CSRs, "", r.filed) == nil {
		if k.failed("cannot create certificate signing request", r.file(requester, collection)) {
			return false
		}
		k.say("Waiting for approval of the %s certificate request %s", r.kind, r.filed)
	}
	var csr struct{ Status struct{ Certificate []byte } }
	if err := k.Store.Get(apiserver.CSRs, "", r.filed).Decode(&csr); err != nil || len(csr.Status.Certificate) == 0 {
		return false
	}
	if _, err := requester.Get(collection + "/" + r.filed); k.failed("cannot read certificate signing request", err) {
		return false
	}
	file := k.certFile(fmt.Sprintf("kubelet-%s-%s.pem", r.kind, time.Now().Format("2006-01-02-15-04-05")))
	pair := string(csr.Status.Certificate) + string(r.key)
	return !k.failed("cannot store the certificate", k.p.FS.Put(vfs.File(file, 0o600, pair), vfs.Link(k.currentFile(r.kind), file)))
}

func (r *request) file(requester *link.Client, collection string) error {
	encoded, err := pki.NewRequest(r.key, r.subject)
	if err != nil {
		return err
	}
	metadata := map[string]string{"generateName": "csr-"}
	if r.name != "" {
		metadata = map[string]string{"name": r.name}
	}
	answer, err := requester.Do(http.MethodPost, collection, apiserver.Object{
		"apiVersion": "certificates.k8s.io/v1beta1", "kind": "CertificateSigningRequest", "metadata": metadata,
		"spec": map[string]any{"request": encoded, "usages": []string{"digital signature", "key encipherment", r.kind + " auth"}},
	}.JSON())
	if link.Status(err) == http.StatusConflict && r.name != "" {
		r.filed = r.name
		return nil
	}
	var created struct{ Metadata struct{ Name string } }
	if err == nil {
		err = json.Unmarshal(answer, &created)
	}
	if r.filed = created.Metadata.Name; err == nil && r.filed == "" {
		err = errors.New("the answer names no request")
	}
	return err
}
