package fault

import (
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// bootstrapEdits make a node's configuration ask for its certificates.
var bootstrapEdits = []blueprint.Edit{
	{Key: "servingInfo.certFile", Value: ""}, {Key: "servingInfo.keyFile", Value: ""}, {Key: "servingInfo.clientCA", Value: "client-ca.crt"},
	{Key: "kubeletArguments.pod-manifest-path", Value: []string{"/etc/origin/node/pods"}},
	{Key: "kubeletArguments.bootstrap-kubeconfig", Value: []string{"/etc/origin/node/bootstrap.kubeconfig"}},
	{Key: "kubeletArguments.cert-dir", Value: []string{"/etc/origin/node/certificates"}},
	{Key: "kubeletArguments.feature-gates", Value: []string{"RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"}},
	{Key: "kubeletArguments.rotate-certificates", Value: []string{"true"}},
	{Key: "masterKubeConfig", Value: "node.kubeconfig"},
}

func createGroups(s *scene) error {
	for _, group := range s.Cluster.Groups {
		if err := s.on(nil).createGroup(group); err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) createGroup(group blueprint.Group) error {
	return s.play().CreateGroup(s.admin, group, bootstrapEdits...)
}

func createDaemonSets(s *scene) error { return s.play().CreateDaemonSets(s.admin) }

func drain(s *scene) error {
	evictable := func() []apiserver.Object {
		return slices.DeleteFunc(s.Store.PodsOn(s.Host.NodeName), func(pod apiserver.Object) bool {
			owner, _, _ := pod.Controller()
			return owner == "DaemonSet"
		})
	}
	if err := s.cordon(true); err != nil {
		return err
	}
	return s.until("the drain", func() bool {
		pods := evictable()
		for _, pod := range pods {
			_ = s.admin.Delete(apiserver.Pods, pod.Namespace(), pod.Name(), apiserver.DeleteOptions{}) // it may have gone meanwhile
		}
		return len(pods) == 0
	})
}

// openshift-ansible deletes the node's network pods just before it stops the kubelet. This is the lucky
// case, in which their successors have not started by then, and so cannot take over too early.
var convertNode = inTurn(
	script(`systemctl stop $prefix-node
		for container in $(docker ps -q -f label=io.kubernetes.pod.namespace=openshift-sdn); do docker kill $container; done
		rm -f /etc/cni/net.d/80-openshift-network.conf
		systemctl stop openvswitch
		yum -q -y install $prefix{,-hyperkube,-node,-clients}-3.10*
		setsebool -P container_manage_cgroup on
		yum -q -y remove openvswitch
		cd /etc/origin/node
		mkdir -p pods
		cp node-config.yaml "node-config-yaml.bak-$(date +%Y%m%dT%H%M%S)"
		mv node-config.yaml bootstrap-node-config.yaml
		cp system*.kubeconfig bootstrap.kubeconfig
		[[ ! -e ../master/admin.kubeconfig ]] || cp ../master/admin.kubeconfig bootstrap.kubeconfig`),
	installNodeService,
	exemptMasters,
	script(`sed -i 's/^OPTIONS=.*/OPTIONS=/; s/^IMAGE_VERSION=.*/IMAGE_VERSION=v3.10/' /etc/sysconfig/$prefix-node
		printf 'DEBUG_LOGLEVEL=2\nBOOTSTRAP_CONFIG_NAME=%s\n' "$group" >>/etc/sysconfig/$prefix-node
		systemctl daemon-reload
		systemctl --no-block start $prefix-node`),
	admitNode,
)

// exemptMasters keeps a kubelet's probes of the masters' pods away from its proxy.
func exemptMasters(s *scene) error {
	addresses := ""
	for _, master := range s.Cluster.Masters() {
		addresses += "," + master.IP
	}
	return s.run("sed -i 's/^NO_PROXY=.*/&" + addresses + "/' /etc/sysconfig/$prefix-node")
}

func installNodeService(s *scene) error {
	files, err := s.play().NodeService()
	return errors.Join(err, s.machine.FS.Put(files...),
		s.editYAML("/etc/origin/node/bootstrap-node-config.yaml", func(config apiserver.Object) {
			config.Set(strings.ReplaceAll(s.play().ImageFormat(), "${version}", "v"+blueprint.NewRelease), "imageConfig", "format")
			for _, edit := range bootstrapEdits {
				config.Set(edit.Value, strings.Split(edit.Key, ".")...)
			}
		}))
}

// admitNode approves requests until the node runs on its group's configuration, with a network.
func admitNode(s *scene) error {
	disk := s.machine.FS
	return s.until("the 3.10 node", func() bool {
		for _, request := range s.Store.List(apiserver.CSRs, "") {
			if request.Condition("Approved") == nil {
				// A failure is tried again in the next round.
				_, _ = s.admin.UpdateSubresource(apiserver.CSRs, "", request.Name(), "approval", func(request apiserver.Object) {
					request.Set([]apiserver.Object{{"type": "Approved", "reason": "KubectlApprove"}}, "status", "conditions")
				})
			}
		}
		node := s.Store.Get(apiserver.Nodes, "", s.Host.NodeName)
		return node.Ready() && node.Annotation("node.openshift.io/md5sum") != "" && s.machine.Systemd.Active(s.Cluster.Product.Prefix+"-node.service") &&
			disk.Exists("/etc/origin/node/certificates/kubelet-server-current.pem") && disk.Exists("/etc/cni/net.d/80-openshift-network.conf") &&
			!slices.ContainsFunc(s.Store.PodsOn(s.Host.NodeName), func(pod apiserver.Object) bool { return !pod.Ready() })
	})
}

// followOtherGroup names a copy of the host's group, so nothing else about the node changes.
func followOtherGroup(s *scene) error {
	group, _ := s.Cluster.Group(s.Host.Group) // the fault needs it
	group.Name = "made-by-hand"
	return errors.Join(s.createGroup(group), s.run("sed -i 's/^BOOTSTRAP_CONFIG_NAME=.*/BOOTSTRAP_CONFIG_NAME=made-by-hand/' /etc/sysconfig/$prefix-node"))
}
