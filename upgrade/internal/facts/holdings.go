package facts

import (
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// Holdings is where the cluster keeps its certificates.
type Holdings struct {
	// Files and Unread are keyed by host.
	Files  map[string]host.Files
	Unread map[string]error
	// Objects is empty without an API. It leaves out the service accounts' tokens, which the controllers keep current.
	Objects []Holder
	// BrokersErr is why the service catalog did not list its brokers.
	BrokersErr error
}

// CatalogSecret has the certificate of the service catalog's API.
var CatalogSecret = kube.Secrets.Ref(CatalogAPI.Namespace, "apiserver-ssl")

// Brokers are served by the catalog, which is down if its own certificate has ended.
var Brokers = kube.ResourceOf("servicecatalog.k8s.io/v1beta1", "ClusterServiceBroker", "clusterservicebrokers")

// Holder is an object of the API that has certificates in it.
type Holder struct {
	Ref          kube.Ref
	Certificates []*x509.Certificate
	// ForService is set for a Secret that the controllers made for a Service.
	ForService bool
}

// ServingExpiry is the annotation by which the controllers tell when a Service's Secret ends.
const ServingExpiry = "service.alpha.openshift.io/expiry"

// Only the first master has CatalogCA and CASerial, and only the first etcd host has EtcdCA.
const (
	EtcdDir   = "/etc/etcd"
	EtcdCA    = EtcdDir + "/ca/ca"
	CatalogCA = "/etc/origin/service-catalog/ca"
	CASerial  = MasterDir + "/ca.serial.txt"
)

// AuthorityStems are the cluster's own CAs: each has a .crt and a .key of that name.
func (h *Host) AuthorityStems() (stems []string) {
	if h.Master {
		stems = []string{MasterDir + "/ca", MasterDir + "/service-signer", MasterDir + "/front-proxy-ca", MasterDir + "/frontproxy-ca", CatalogCA}
	}
	if h.Etcd {
		stems = append(stems, EtcdCA)
	}
	return stems
}

// CertificatePaths lists the folders and the further files in which the host keeps certificates.
func (h *Host) CertificatePaths() (folders, files []string) {
	if h.Node {
		folders = append(folders, NodeDir)
	}
	if h.Master {
		folders = append(folders, MasterDir, path.Dir(CatalogCA))
		files = append(files, "/root/.kube/config", path.Join("/home", h.Connection.User, ".kube/config"))
	}
	if h.Etcd {
		folders = append(folders, EtcdDir)
	}
	for _, stem := range h.AuthorityStems() {
		files = append(files, stem+".crt", stem+".key")
	}
	return folders, slices.AppendSeq(files, maps.Keys(h.CertificateUses()))
}

// Service is what has to restart in order to read a file again. Its name is stored in journals.
type Service string

const (
	EtcdService    Service = "restart-etcd"
	MasterService  Service = "restart-master"
	KubeletService Service = "restart-kubelet"
	// NetworkService is the containers of the SDN and the service proxy, which read the API's CA once.
	NetworkService Service = "restart-network"
)

// Use is what a certificate is for.
type Use struct {
	// Stops is what fails once the certificate has ended.
	Stops string
	// Reader is empty if nothing has to restart.
	Reader Service
}

// masterUses is by the start of a key in master-config.yaml. Any other stops the API.
var masterUses = []struct{ key, stops string }{
	{"servingInfo.namedCertificates", "the public API and console"},
	{"oauthConfig.identityProviders", "logins"},
	{"kubeletClientInfo.certFile", "logs and exec"},
	{"kubernetesMasterConfig.proxyClientInfo", "the API's proxy"},
	{"aggregatorConfig", "aggregated APIs"},
	{"authConfig.requestHeader", "aggregated APIs"},
	{"controllerConfig.serviceServingCert", "services' TLS"},
	{"imagePolicyConfig", "image imports"},
}

// CertificateUses has the files whose certificates something on the host depends on.
func (h *Host) CertificateUses() map[string]Use {
	uses := map[string]Use{}
	if h.Node {
		h.addKubeletUses(uses)
	}
	if h.Master {
		h.addMasterUses(uses)
	}
	if h.Etcd {
		ca, peer, _ := h.Member.TLSFiles()
		for _, file := range []string{ca, peer, h.Member.ServingCertificate(), h.Member.Config.Get("ETCD_PEER_TRUSTED_CA_FILE")} {
			uses[file] = Use{"etcd", EtcdService}
		}
	}
	delete(uses, "")
	return uses
}

func (h *Host) addKubeletUses(uses map[string]Use) {
	node, streams := Use{"the node", KubeletService}, Use{"logs and exec", KubeletService}
	for _, key := range []string{"servingInfo.certFile", "servingInfo.clientCA"} {
		if name := h.Kubelet.Config.Text(yamledit.At(key)); name != "" {
			uses[resolve(NodeDir, name)] = streams
		}
	}
	uses[BootstrapKubeconfig] = Use{Stops: "the node's next bootstrap"}
	if h.ConfigMapName() == "" {
		uses[h.OldKubeconfig()] = node
		return
	}
	uses[NodeKubeconfig], uses[KubeletClientPair], uses[KubeletServingPair] = node, node, streams
}

func (h *Host) addMasterUses(uses map[string]Use) {
	api := Use{"the API", MasterService}
	for _, reference := range h.ControlPlane.References() {
		use := api
		for _, special := range masterUses {
			if strings.HasPrefix(reference.Key.String(), special.key) {
				use.Stops = special.stops
			}
		}
		// Of a file's several uses, the API's is the worst to lose.
		if uses[reference.Path] != api && !strings.HasSuffix(reference.Path, ".key") {
			uses[reference.Path] = use
		}
	}
	uses[MasterCA], uses[h.ControlPlane.LoopbackKubeconfig()] = api, api
	uses[AdminKubeconfig] = Use{Stops: "oc and okdup as system:admin"}
}
