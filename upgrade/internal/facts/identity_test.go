package facts

import (
	"errors"
	"maps"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func regular(content string) host.File {
	return host.File{Kind: host.Regular, Content: []byte(content)}
}

func nodeWith(name string, addresses ...string) (node kube.Node) {
	node.Metadata.Name = name
	for _, address := range addresses {
		node.Status.Addresses = append(node.Status.Addresses, struct{ Type, Address string }{"ExternalIP", address})
	}
	return node
}

func servingRequest(t *testing.T, node, name string) *kube.SigningRequest {
	t.Helper()
	encoded, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "system:node:" + node, Groups: []string{"system:nodes"}, Hosts: []string{node, name}})
	if err != nil {
		t.Fatal(err)
	}
	request := &kube.SigningRequest{}
	request.Spec.Request, request.Spec.Username = encoded, "system:node:"+node
	request.Spec.Usages = []string{"digital signature", "key encipherment", "server auth"}
	return request
}

func TestWhatANodeMayHaveCertified(t *testing.T) {
	ca, otherCA := pki.NewCA("cluster"), pki.NewCA("other")
	serving := func(by *pki.CA, names ...string) host.File {
		return regular(string(by.Issue(pki.Subject{CommonName: names[0], Hosts: names, Server: true}).Cert))
	}
	api := serving(ca, "m1", "api.test", "203.0.113.1")
	for _, tt := range []struct {
		why, node, provider string
		status, public      []string
		files               host.Files
		allowed, refused    []string
	}{
		{why: "every interface", allowed: []string{"10.0.0.7", "10.9.0.7"}, refused: []string{"10.0.0.8", "ip-10-0-0-7.ec2.internal"}},
		{why: "a status counts only on a cloud", status: []string{"203.0.113.7"}, refused: []string{"203.0.113.7"}},
		{why: "a translated address", provider: "gce", status: []string{"203.0.113.7"}, allowed: []string{"203.0.113.7"},
			refused: []string{"203.0.113.9", "ec2-203-0-113-7.compute-1.amazonaws.com"}},
		{why: "AWS's names", provider: "aws", status: []string{"203.0.113.7"},
			allowed: []string{"ip-10-0-0-7.corp.test", "ec2-203-0-113-7.compute-1.amazonaws.com", "ec2-203-0-113-7.eu-west-1.compute.amazonaws.com"},
			refused: []string{"ip-10-0-0-8.ec2.internal", "ec2-203-0-113-7.example.com", "ip-10-0-0-7.default.svc"}},
		{why: "a status that claims what is another's", provider: "aws",
			status:  []string{"203.0.113.1", "203.0.113.8", "10.0.0.1", "172.30.0.1", "10.128.4.2", "127.0.0.1", "169.254.0.1", "n2", "api.test", "registry.example.com"},
			refused: []string{"203.0.113.1", "203.0.113.8", "10.0.0.1", "172.30.0.1", "10.128.4.2", "127.0.0.1", "169.254.0.1", "n2", "api.test", "registry.example.com"}},
		{why: "a master's public address is the API's", node: "m1", provider: "gce", status: []string{"203.0.113.1"}, allowed: []string{"203.0.113.1"}},
		{why: "the inventory", public: []string{"203.0.113.7", "n1.public.test"}, allowed: []string{"203.0.113.7", "n1.public.test"}},
		{why: "3.9's certificate", files: host.Files{OldServingCertificate: serving(ca, "n1", "n1.public.test", "203.0.113.7")}, allowed: []string{"203.0.113.7", "n1.public.test"}},
		{why: "an address that has moved since", files: host.Files{KubeletServingPair: serving(ca, "n1", "10.0.0.99", "203.0.113.8")},
			allowed: []string{"10.0.0.99"}, refused: []string{"203.0.113.8"}},
		{why: "a certificate of another CA", files: host.Files{OldServingCertificate: serving(otherCA, "n1", "bank.test")}, refused: []string{"bank.test"}},
		{why: "a copy of another's certificate", files: host.Files{OldServingCertificate: serving(ca, "registry.apps.test")}, refused: []string{"registry.apps.test"}},
	} {
		t.Run(tt.why, func(t *testing.T) {
			nodeConfig := regular("kubeletArguments: {cloud-provider: ['" + tt.provider + "']}")
			master := &Host{Host: &settings.Host{Name: "m1", Master: true, Node: true}, State: host.State{Hostname: "m1", Addresses: []string{"10.0.0.1"}, Files: host.Files{
				NodeConfig: nodeConfig, MasterCA: regular(string(ca.Cert)), MasterDir + "/server.crt": api,
				MasterConfig: regular("servingInfo: {certFile: server.crt}\nnetworkConfig: {serviceNetworkCIDR: 172.30.0.0/16, clusterNetworks: [{cidr: 10.128.0.0/14}]}"),
			}}}
			worker := &Host{Host: &settings.Host{Name: "n1", Node: true}, State: host.State{Hostname: "n1", Addresses: []string{"10.0.0.7", "10.9.0.7"}, Files: host.Files{NodeConfig: nodeConfig}}}
			maps.Copy(worker.Files, tt.files)
			worker.PublicNames = tt.public
			master.Parse()
			worker.Parse()
			asking := worker
			if tt.node == master.Name {
				asking = master
			}
			cluster := &Cluster{Hosts: []*Host{master, worker}}
			identity := cluster.IdentityOf(asking, []kube.Node{nodeWith(asking.Name, tt.status...), nodeWith("n2", "10.0.0.8", "203.0.113.8")})
			for _, name := range tt.allowed {
				if err := identity.Vet(servingRequest(t, asking.Name, name)); err != nil {
					t.Error(err)
				}
			}
			for _, name := range tt.refused {
				if err := identity.Vet(servingRequest(t, asking.Name, name)); !errors.Is(err, kube.ForeignName(name)) {
					t.Errorf("for %s, got %v", name, err)
				}
			}
		})
	}
}
