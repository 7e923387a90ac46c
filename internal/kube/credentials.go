package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
)

// NodeCredentials is a new key for one node, with the request for its certificate.
type NodeCredentials struct {
	key, request []byte
	// Name is that of the request.
	Name string
}

// NodeSubject is that of a node's certificates.
func NodeSubject(node string) pkix.Name {
	return pkix.Name{CommonName: NodeIdentity{Name: node}.user(), Organization: []string{"system:nodes"}}
}

// NewNodeCredentials makes the key.
func NewNodeCredentials(node string) (*NodeCredentials, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	requestDER, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: NodeSubject(node)}, key)
	if err != nil {
		return nil, err
	}
	return &NodeCredentials{
		key:     pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}),
		request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: requestDER}),
		Name:    "okdup-" + strings.ToLower(rand.Text()),
	}, nil
}

// Obtain takes the request one step further, and fails until it is signed. It then returns a kubeconfig.
func (n *NodeCredentials) Obtain(ctx context.Context, c *Client, endpoint Endpoint) ([]byte, error) {
	filed, err := Find[SigningRequest](ctx, c, SigningRequests.Ref("", n.Name).Path())
	switch {
	case err != nil:
		return nil, err
	case filed == nil:
		return nil, cmp.Or(c.Create(ctx, SigningRequests.In(""), n.object()), fmt.Errorf("certificate request %s is not approved yet", n.Name))
	case !bytes.Equal(filed.Spec.Request, n.request):
		return nil, fmt.Errorf("certificate request %s is not for the node's key", n.Name)
	case len(filed.Status.Certificate) > 0:
		return n.kubeconfig(endpoint, filed.Status.Certificate)
	case filed.Pending():
		err = c.Approve(ctx, filed)
	}
	return nil, cmp.Or(err, fmt.Errorf("the controllers have not signed certificate request %s", n.Name))
}

func (n *NodeCredentials) object() map[string]any {
	return map[string]any{
		"apiVersion": "certificates.k8s.io/v1beta1", "kind": SigningRequests.Kind, "metadata": map[string]string{"name": n.Name},
		"spec": map[string]any{"request": n.request, "usages": []string{"digital signature", "key encipherment", "client auth"}},
	}
}

const nodeKubeconfig = `apiVersion: v1
kind: Config
current-context: node
contexts:
- name: node
  context:
    cluster: cluster
    user: node
clusters:
- name: cluster
  cluster:
    server: %q
    certificate-authority-data: %s
users:
- name: node
  user:
`

// Kubeconfig is a node's, with a certificate and its key embedded.
func (e Endpoint) Kubeconfig(certificate, key []byte) []byte {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, nodeKubeconfig+"    client-certificate-data: %s\n    client-key-data: %s\n", e.Server, encode(e.CA), encode(certificate), encode(key))
}

// KubeconfigNaming is a node's that names the file with its certificate and key, as a kubelet writes it.
func (e Endpoint) KubeconfigNaming(pair string) []byte {
	return fmt.Appendf(nil, nodeKubeconfig+"    client-certificate: %s\n    client-key: %[3]s\n", e.Server, base64.StdEncoding.EncodeToString(e.CA), pair)
}

// kubeconfig fails for a certificate that is not the key's.
func (n *NodeCredentials) kubeconfig(endpoint Endpoint, certificate []byte) ([]byte, error) {
	content := endpoint.Kubeconfig(certificate, n.key)
	_, err := ParseKubeconfig(content)
	return content, err
}
