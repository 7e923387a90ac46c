package install

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/ansible"
	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// This file has what only the installers of 3.10 and 3.11 leave.

func (in *Installer) play(h *blueprint.Host) ansible.Play {
	return ansible.Play{Cluster: in.Cluster, Host: h, Release: in.Release}
}

func (s *hostSetup) staticPod(name string) {
	manifest, err := s.play(s.This).StaticPod(name)
	s.err = errors.Join(s.err, err)
	s.add(manifest)
}

func (s *hostSetup) masterPods() {
	s.staticPod("apiserver")
	s.staticPod("controller")
	s.file(masterDir+"master.env", 0o644, "master/master.env")
	runtime := "docker"
	if s.This.CRIO {
		runtime = "crio"
	}
	for _, command := range []string{"master-exec", "master-logs", "master-restart"} {
		s.file("/usr/local/bin/"+command, 0o500, "master/"+runtime+"/"+command+".sh")
	}
}

// bootstrappedNode is a node whose requests were approved long ago, and whose sync pod has run.
func (s *hostSetup) bootstrappedNode() {
	play := s.play(s.This)
	service, serviceErr := play.NodeService()
	var runtime []blueprint.Edit
	if s.This.CRIO {
		runtime = blueprint.CRIOEdits()
	}
	first, firstErr := play.NodeConfig(runtime...)
	group, _ := s.Group(s.This.Group) // the blueprint has refused a node without one
	data, dataErr := s.play(s.Masters()[0]).GroupData(group)
	s.err = errors.Join(s.err, serviceErr, firstErr, dataErr)

	s.install(s.Product.Prefix + "-hyperkube")
	if s.OwnOVS {
		s.service("openvswitch")
	}
	s.add(service...)
	s.file("/etc/sysconfig/"+s.Product.Prefix+"-node", 0o644, "node/bootstrapped.env")
	s.add(vfs.Dir(nodeDir+"pods", 0o755), vfs.File(nodeDir+"bootstrap-node-config.yaml", 0o600, first))
	if s.This.NodeName != s.This.Hostname {
		data["node-config.yaml"] += "nodeName: " + s.This.NodeName + "\n"
	}
	for name, content := range data {
		s.add(vfs.File(nodeDir+name, 0o600, content))
	}
	if s.This.Master {
		s.add(vfs.File(nodeDir+"bootstrap.kubeconfig", 0o600, s.kubeconfig(s.APIHost, "system:admin", s.shared["admin"])))
	} else {
		s.add(s.bootstrapKubeconfig(nodeDir, "not issued yet"))
	}
	s.issuedCertificates()
}

func (s *hostSetup) issuedCertificates() {
	const dir = nodeDir + "certificates/"
	node := pki.Subject{CommonName: "system:node:" + s.This.NodeName, Groups: []string{"system:nodes"}}
	client, server := node, node
	client.Client, server.Server, server.Hosts = true, true, []string{s.This.NodeName, s.This.IP}
	for kind, subject := range map[string]pki.Subject{"client": client, "server": server} {
		pair, file := s.CA.Issue(subject), dir+"kubelet-"+kind+time.Now().AddDate(0, 0, -1).Format("-2006-01-02-15-04-05.pem")
		s.add(vfs.File(file, 0o600, string(pair.Cert)+string(pair.Key)), vfs.Link(dir+"kubelet-"+kind+"-current.pem", file))
	}
	user := pki.User{ClientCertificate: dir + "kubelet-client-current.pem", ClientKey: dir + "kubelet-client-current.pem"}
	s.add(vfs.File(nodeDir+"node.kubeconfig", 0o600, string(pki.NewKubeconfig(s.URL(s.APIHost), s.CA.Cert, "default-auth", user).YAML())))
	s.certificate(nodeDir+"client-ca.crt", s.CA.Cert)
	s.add(vfs.Link("/etc/docker/certs.d/docker-registry.default.svc:5000/node-client-ca.crt", nodeDir+"client-ca.crt"))
	if s.Release == blueprint.LastRelease {
		s.add(vfs.Link("/etc/pki/ca-trust/source/anchors/node-client-ca.crt", nodeDir+"client-ca.crt"))
	}
}

func (in *Installer) bootstrapKubeconfig(dir, token string) vfs.Entry {
	config := pki.NewKubeconfig(in.URL(in.APIHost), in.CA.Cert, "node-bootstrapper", pki.User{Token: token})
	return vfs.File(dir+"bootstrap.kubeconfig", 0o600, string(config.YAML()))
}

// ShareBootstrapToken gives the hosts, by inventory name, the token that the controllers have made by now.
func (in *Installer) ShareBootstrapToken(store *apiserver.Store, machines map[string]*machine.Machine) (err error) {
	token := store.Token("openshift-infra", "node-bootstrapper")
	if token == "" {
		return errors.New("the account node-bootstrapper has no token")
	}
	for _, h := range in.Nodes() {
		dir := nodeDir
		if h.Master {
			dir = masterDir
		}
		err = errors.Join(err, machines[h.Name].FS.Put(in.bootstrapKubeconfig(dir, token)))
	}
	return err
}

// nodeObjects creates the groups' ConfigMaps, the DaemonSets, and the rights of vSphere's provider.
func (in *Installer) nodeObjects(admin *apiserver.Client) error {
	play := in.play(in.Masters()[0])
	for i, group := range in.Groups {
		if slices.IndexFunc(in.Groups, func(g blueprint.Group) bool { return g.Name == group.Name }) < i {
			continue
		}
		if err := play.CreateGroup(admin, group); err != nil {
			return fmt.Errorf("creating the node group %s: %w", group.Name, err)
		}
	}
	if err := play.CreateDaemonSets(admin); err != nil || in.CloudProvider != "vsphere" {
		return err
	}
	return in.create(admin, "vsphere")
}
