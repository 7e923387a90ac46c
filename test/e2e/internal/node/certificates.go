//go:build linux

package node

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

func (k *kubelet) certFile(name string) string {
	return filepath.Join(k.flags.Get("cert-dir", "/var/lib/kubelet/pki"), name)
}

// current is the link to the "client" or "server" certificate and its key.
func (k *kubelet) current(kind string) string { return k.certFile("kubelet-" + kind + "-current.pem") }

func (k *kubelet) stored(kind string) (tls.Certificate, bool) {
	pair, err := tls.LoadX509KeyPair(k.current(kind), k.current(kind))
	return pair, err == nil && time.Now().Before(pair.Leaf.NotAfter)
}

// loadIdentity uses the kubeconfig if it holds a valid certificate. Otherwise it asks for one, and
// nothing else happens until that is signed.
func (k *kubelet) loadIdentity(ctx context.Context) (err error) {
	kubeconfig, bootstrapFile := k.flags.Get("kubeconfig", ""), k.flags.Get("bootstrap-kubeconfig", "")
	if k.api, err = kubeapi.FromFile(kubeconfig); bootstrapFile == "" || err == nil && k.api.User != "" {
		return err
	}
	bootstrap, err := kubeapi.FromFile(bootstrapFile)
	if err != nil {
		return fmt.Errorf("unable to load bootstrap kubeconfig: %w", err)
	}
	if _, ok := k.stored("client"); !ok {
		if err := k.obtainClientCertificate(ctx, bootstrap); err != nil {
			return err
		}
	}
	user := pki.User{ClientCertificate: k.current("client"), ClientKey: k.current("client")}
	if err := system.Put("/", vfs.File(kubeconfig, 0o600, string(pki.NewKubeconfig(bootstrap.Server, bootstrap.CA, "default-auth", user).YAML()))); err != nil {
		return err
	}
	k.api, err = kubeapi.FromFile(kubeconfig)
	return err
}

// obtainClientCertificate names its request after a key that it keeps, and so finds it again after a restart.
func (k *kubelet) obtainClientCertificate(ctx context.Context, bootstrap *kubeapi.Client) error {
	keyFile := k.certFile("kubelet-client.key.tmp")
	key, err := os.ReadFile(keyFile)
	if err != nil {
		key = pki.NewKey()
		if err := system.Put("/", vfs.File(keyFile, 0o600, string(key))); err != nil {
			return err
		}
	}
	digest := sha256.Sum256(slices.Concat(key, []byte(k.name)))
	if err := k.obtain(ctx, bootstrap, "client", "node-csr-"+base64.RawURLEncoding.EncodeToString(digest[:]), key); err != nil {
		return err
	}
	return os.Remove(keyFile)
}

// obtainServingCertificate files a new request at every start, until one is signed.
func (k *kubelet) obtainServingCertificate(ctx context.Context) {
	if _, ok := k.stored("server"); !ok {
		system.Failed("No serving certificate", k.obtain(ctx, k.api, "server", "csr-"+api.RandomSuffix(), pki.NewKey(), k.name, k.ip))
	}
	if pair, ok := k.stored("server"); ok {
		k.serving.Store(&pair)
		k.rotate(ctx, "server", &k.serving, k.name, k.ip)
	}
}

// rotateClientCertificate has each new connection to the API use the latest certificate.
func (k *kubelet) rotateClientCertificate(ctx context.Context) error {
	pair, ok := k.stored("client")
	if !ok || k.flags.Get("rotate-certificates", "false") != "true" {
		return nil
	}
	var latest atomic.Pointer[tls.Certificate]
	latest.Store(&pair)
	pki.TLSConfigOf(k.api.HTTP).GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return latest.Load(), nil }
	go k.rotate(ctx, "client", &latest)
	return nil
}

// rotate asks for the next certificate once 80% of the present one's life has passed. The real kubelet picks a time between 70% and 90%.
func (k *kubelet) rotate(ctx context.Context, kind string, inUse *atomic.Pointer[tls.Certificate], hosts ...string) {
	for system.Sleep(ctx, time.Second) {
		present := inUse.Load().Leaf
		due := present.NotBefore.Add(present.NotAfter.Sub(present.NotBefore) / 5 * 4)
		if time.Now().Before(due) {
			continue
		}
		system.Failed("Rotating the "+kind+" certificate", k.obtain(ctx, k.api, kind, "csr-"+api.RandomSuffix(), pki.NewKey(), hosts...))
		if pair, ok := k.stored(kind); ok {
			inUse.Store(&pair)
		}
	}
}

func (k *kubelet) obtain(ctx context.Context, requester *kubeapi.Client, kind, name string, key []byte, hosts ...string) error {
	request, err := pki.NewRequest(key, pki.Subject{CommonName: "system:node:" + k.name, Groups: []string{"system:nodes"}, Hosts: hosts})
	if err != nil {
		return err
	}
	var signed struct{ Status struct{ Certificate []byte } }
	err = system.Retry(ctx, 500*time.Millisecond, func() error {
		csr, err := requester.Get(ctx, api.CSRs, "", name)
		if api.IsNotFound(err) {
			csr, err = requester.Create(ctx, api.Object{
				"apiVersion": api.CSRs.Versions[0], "kind": api.CSRs.Kind, "metadata": api.Object{"name": name},
				"spec": api.Object{"request": request, "usages": []string{"digital signature", "key encipherment", kind + " auth"}},
			})
		}
		if err = errors.Join(err, csr.Decode(&signed)); err == nil && len(signed.Status.Certificate) == 0 {
			err = errors.New("not signed yet")
		}
		system.Failed("Waiting for the "+kind+" certificate request "+name, err)
		return err
	})
	if err != nil {
		return err
	}
	log.Printf("The %s certificate request %s is signed", kind, name)
	file := k.certFile("kubelet-" + kind + "-" + time.Now().Format("2006-01-02-15-04-05") + ".pem")
	return system.Put("/", vfs.File(file, 0o600, string(signed.Status.Certificate)+string(key)), vfs.Link(k.current(kind), file))
}
