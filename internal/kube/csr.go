package kube

import (
	"context"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
)

var alternativeNames = asn1.ObjectIdentifier{2, 5, 29, 17}

// SigningRequest is a certificates.k8s.io/v1beta1 CertificateSigningRequest.
type SigningRequest struct {
	Metadata Meta
	Spec     struct {
		Request  []byte
		Usages   []string
		Username string
	}
	Status struct {
		Conditions  Conditions
		Certificate []byte
	}
}

// Pending reports whether nobody has approved or denied the request.
func (r *SigningRequest) Pending() bool { return len(r.Status.Conditions) == 0 }

// Unsigned reports whether the request is approved and still waits for the controllers.
func (r *SigningRequest) Unsigned() bool {
	return r.Status.Conditions.Get("Approved").Type != "" && len(r.Status.Certificate) == 0
}

// NodeIdentity is all that one node may ask to have certified.
type NodeIdentity struct {
	Name string
	// Bootstrap is the user in the node's bootstrap kubeconfig.
	Bootstrap string
	// Keys are the files on the host that hold its kubelet's private client key. A request for that key is the node's, whoever filed it.
	Keys [][]byte
	// Addresses are the host's own names and IP addresses.
	Addresses []string
	// OnAWS also allows the names that AWS makes of those addresses.
	OnAWS bool
}

// ForeignName is the error of a serving request that asks for a name or address which the node is not known to have.
type ForeignName string

func (name ForeignName) Error() string {
	return fmt.Sprintf("it asks for %q, which is not a name or address of the host", string(name))
}

// ForeignRequester is the error of a request that is not known to come from the node.
type ForeignRequester string

func (user ForeignRequester) Error() string {
	return fmt.Sprintf("it was filed by %q, which is neither the node nor its bootstrap identity, and is not for the key on the host", string(user))
}

func (n NodeIdentity) hasKey(public crypto.PublicKey) bool {
	for _, file := range n.Keys {
		for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
			if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil && key.PublicKey.Equal(public) {
				return true
			}
			if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil && key.PublicKey.Equal(public) {
				return true
			}
		}
	}
	return false
}

// An instance's private name is in its network's domain, whichever that is. Its public name is in Amazon's.
var (
	awsPrivateName = regexp.MustCompile(`^ip-([\d-]+)\.[^*]+$`)
	awsPublicName  = regexp.MustCompile(`^ec2-([\d-]+)\.(?:compute-1|[a-z\d-]+\.compute)\.amazonaws\.com(?:\.cn)?$`)
)

// awsAddress is the address that one of AWS's names spells, or empty.
func awsAddress(name string) string {
	for _, form := range []*regexp.Regexp{awsPrivateName, awsPublicName} {
		if match := form.FindStringSubmatch(name); match != nil && !IsServiceName(name) {
			return strings.ReplaceAll(match[1], "-", ".")
		}
	}
	return ""
}

// IsServiceName reports whether the cluster's DNS answers for a name.
func IsServiceName(name string) bool { return strings.Contains(strings.ToLower(name)+".", ".svc.") }

func (n NodeIdentity) owns(name string) bool {
	if address := awsAddress(name); n.OnAWS && address != "" && slices.Contains(n.Addresses, address) {
		return true
	}
	return slices.ContainsFunc(n.Addresses, func(own string) bool { return sameHost(own, name) })
}

func (n NodeIdentity) user() string { return "system:node:" + n.Name }

func (r *SigningRequest) parse() *x509.CertificateRequest {
	return memo.OfBytes(parsedRequests, r.Spec.Request)
}

// Each node that waits looks through all open requests, again and again.
var parsedRequests = memo.New(parseRequest)

func parseRequest(text string) *x509.CertificateRequest {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil
	}
	return request
}

// Names reports whether the request's subject is this node.
func (n NodeIdentity) Names(r *SigningRequest) bool {
	request := r.parse()
	return request != nil && request.Subject.CommonName == n.user()
}

// Vet returns nil only for a kubelet's client or serving request that this node filed for itself.
func (n NodeIdentity) Vet(r *SigningRequest) error {
	request := r.parse()
	if request == nil || request.CheckSignature() != nil {
		return errors.New("it is not a validly signed request")
	}
	if subject := request.Subject; len(subject.Names) != 2 || subject.CommonName != n.user() || !slices.Equal(subject.Organization, []string{"system:nodes"}) {
		return fmt.Errorf("its subject is %q, not O=system:nodes, CN=%s", pkix.Name{ExtraNames: subject.Names}, n.user())
	}
	byNode := r.Spec.Username != "" && (r.Spec.Username == n.user() || r.Spec.Username == n.Bootstrap)
	if !byNode && (r.Purpose() != "client" || !n.hasKey(request.PublicKey)) {
		return ForeignRequester(r.Spec.Username)
	}
	if len(request.EmailAddresses)+len(request.URIs) > 0 {
		return errors.New("it asks for e-mail or URI names")
	}
	for _, extension := range request.Extensions {
		if !extension.Id.Equal(alternativeNames) {
			return fmt.Errorf("it asks for the extension %s, which no kubelet does", extension.Id)
		}
	}
	// A kubelet also lists its name override when that is empty, and its interfaces' link-local
	// addresses. Neither can pass for another host.
	names := slices.DeleteFunc(slices.Clone(request.DNSNames), func(name string) bool { return name == "" })
	for _, ip := range request.IPAddresses {
		if ip.To4() != nil || !ip.IsLinkLocalUnicast() {
			names = append(names, ip.String())
		}
	}
	switch strings.Join(slices.Sorted(slices.Values(r.Spec.Usages)), ", ") {
	case "client auth, digital signature, key encipherment":
		if len(request.DNSNames)+len(request.IPAddresses) > 0 {
			return fmt.Errorf("it is a client request, yet asks for the names %q and addresses %v", request.DNSNames, request.IPAddresses)
		}
	case "digital signature, key encipherment, server auth":
		for _, name := range names {
			if !n.owns(name) {
				return ForeignName(name)
			}
		}
	default:
		return fmt.Errorf("its usages %q are not a kubelet's", r.Spec.Usages)
	}
	return nil
}

func sameHost(a, b string) bool {
	ip := net.ParseIP(a)
	return strings.EqualFold(a, b) || ip != nil && ip.Equal(net.ParseIP(b))
}

// Approve approves exactly the request that was vetted.
func (c *Client) Approve(ctx context.Context, vetted *SigningRequest) error {
	if !vetted.Pending() {
		return fmt.Errorf("certificate request %s is already approved or denied", vetted.Metadata.Name)
	}
	path := SigningRequests.Ref("", vetted.Metadata.Name).Path()
	var whole map[string]json.RawMessage
	if err := c.Get(ctx, path, &whole); err != nil {
		return err
	}
	var meta Meta
	if err := json.Unmarshal(whole["metadata"], &meta); err != nil {
		return err
	}
	if meta.ResourceVersion != vetted.Metadata.ResourceVersion {
		return fmt.Errorf("certificate request %s changed after it was checked", meta.Name)
	}
	whole["status"] = json.RawMessage(`{"conditions":[{"type":"Approved","reason":"OkdupApprove","message":"Checked and approved by okdup."}]}`)
	// A plain update succeeds and drops the approval.
	return c.Replace(ctx, path+"/approval", whole)
}
