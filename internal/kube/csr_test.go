package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"net/url"
	"slices"
	"testing"

	"pgregory.net/rapid"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/apiserver/apitest"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

var node1 = NodeIdentity{Name: "n1", Bootstrap: "system:node:n1.example", Addresses: []string{"n1", "N1.example", "192.0.2.1", "2001:db8:0::1"}}

// draft is a request before it is signed.
type draft struct {
	x509.CertificateRequest
	user   string
	usages []string
}

func asClient(d *draft) { d.usages[2], d.DNSNames, d.IPAddresses = "client auth", nil, nil }

// filed is node1's serving request, after the given changes.
func filed(t rapid.TB, changes ...func(*draft)) *SigningRequest {
	d := draft{user: "system:node:n1", usages: []string{"digital signature", "key encipherment", "server auth"}}
	d.Subject = pkix.Name{CommonName: "system:node:n1", Organization: []string{"system:nodes"}}
	d.DNSNames = []string{"", "n1", "n1.example"}
	d.IPAddresses = []net.IP{net.ParseIP("192.0.2.1"), net.ParseIP("2001:db8::1"), net.ParseIP("fe80::1")}
	for _, change := range changes {
		change(&d)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.CreateCertificateRequest(rand.Reader, &d.CertificateRequest, key)
	must(t, err)
	r := &SigningRequest{}
	r.Spec.Request, r.Spec.Username, r.Spec.Usages = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), d.user, d.usages
	return r
}

func TestVetAcceptsAKubeletsRequests(t *testing.T) {
	bootstrap := func(d *draft) { d.user = node1.Bootstrap }
	reordered := func(d *draft) { slices.Reverse(d.usages) }
	for _, r := range []*SigningRequest{filed(t), filed(t, bootstrap), filed(t, reordered), filed(t, asClient), filed(t, asClient, bootstrap)} {
		must(t, node1.Vet(r))
		apitest.Equal(t, "names n1", node1.Names(r), true)
		apitest.Equal(t, "names n2", NodeIdentity{Name: "n2"}.Names(r), false)
	}
}

func TestVetRefusesEachWrongPart(t *testing.T) {
	commonName, basicConstraints := asn1.ObjectIdentifier{2, 5, 4, 3}, asn1.ObjectIdentifier{2, 5, 29, 19}
	for _, c := range []struct {
		want   string
		change func(*draft)
	}{
		{`filed by "system:node:n2"`, func(d *draft) { d.user = "system:node:n2" }},
		{`filed by ""`, func(d *draft) { d.user = "" }},
		{"CN=system:node:n2", func(d *draft) { d.Subject.CommonName = "system:node:n2" }},
		{"O=system:masters", func(d *draft) { d.Subject.Organization = []string{"system:masters"} }},
		{"O=system:masters", func(d *draft) { d.Subject.Organization = []string{"system:nodes", "system:masters"} }},
		{"its subject", func(d *draft) { d.Subject.Organization = nil }},
		{"OU=more", func(d *draft) { d.Subject.OrganizationalUnit = []string{"more"} }},
		{"CN=system:admin", func(d *draft) {
			d.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: commonName, Value: "system:admin"}, {Type: commonName, Value: "system:node:n1"}}
		}},
		{"its usages", func(d *draft) { d.usages = append(d.usages, "client auth") }},
		{"its usages", func(d *draft) { d.usages[0] = "cert sign" }},
		{"its usages", func(d *draft) { d.usages = nil }},
		{`"n2.example"`, func(d *draft) { d.DNSNames = append(d.DNSNames, "n2.example") }},
		{`"*.example"`, func(d *draft) { d.DNSNames = append(d.DNSNames, "*.example") }},
		{`"192.0.2.2"`, func(d *draft) { d.IPAddresses = append(d.IPAddresses, net.ParseIP("192.0.2.2")) }},
		{`"169.254.1.1"`, func(d *draft) { d.IPAddresses = append(d.IPAddresses, net.ParseIP("169.254.1.1")) }},
		{"e-mail or URI", func(d *draft) { d.EmailAddresses = []string{"root@n1.example"} }},
		{"e-mail or URI", func(d *draft) { d.URIs = []*url.URL{{Scheme: "https", Host: "n1"}} }},
		{"a client request", func(d *draft) { d.usages[2] = "client auth" }},
		{"extension 2.5.29.19", func(d *draft) {
			d.ExtraExtensions = []pkix.Extension{{Id: basicConstraints, Value: []byte{0x30, 3, 1, 1, 0xff}}}
		}},
	} {
		refused(t, node1.Vet(filed(t, c.change)), c.want)
	}
}

func TestVetRefusesAnAlteredRequest(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := filed(t)
		block, _ := pem.Decode(r.Spec.Request)
		// The first 200 bytes are all under the signature, or say where it starts.
		block.Bytes[rapid.IntRange(0, 200).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		r.Spec.Request = pem.EncodeToMemory(block)
		refused(t, node1.Vet(r), "not a validly signed request")
	})
}

func FuzzVet(f *testing.F) {
	r := filed(f)
	block, _ := pem.Decode(r.Spec.Request)
	f.Add(block.Bytes)
	f.Fuzz(func(t *testing.T, der []byte) {
		r.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: der})
		if node1.Vet(r) == nil && !node1.Names(r) {
			t.Fatal("accepted a request for another name")
		}
	})
}

func TestApproveOnlyWhatWasVetted(t *testing.T) {
	cluster, client := simulate(t, "")
	ctx, spec := t.Context(), filed(t).Spec
	read := func(name string) *SigningRequest {
		r, err := Find[SigningRequest](ctx, client, SigningRequests.Ref("", name).Path())
		must(t, err)
		return r
	}
	for _, name := range []string{"good", "denied"} {
		must(t, client.Create(ctx, SigningRequests.In(""), api.Object{"metadata": api.Object{"name": name}, "spec": api.Object{"request": spec.Request, "usages": spec.Usages}}))
	}
	must(t, client.Approve(ctx, read("good")))
	apitest.Equal(t, "approved", read("good").Unsigned(), true)

	vetted := read("denied")
	_, err := cluster.Admin.UpdateSubresource(api.CSRs, "", "denied", "approval", func(csr api.Object) {
		csr.Set([]api.Object{{"type": "Denied"}}, "status", "conditions")
	})
	must(t, err)
	refused(t, client.Approve(ctx, vetted), "changed after it was checked")
	refused(t, client.Approve(ctx, read("denied")), "already approved or denied")
	apitest.Equal(t, "approved", read("denied").Unsigned(), false)
}
