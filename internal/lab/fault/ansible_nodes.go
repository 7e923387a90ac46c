package fault

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/lab/apiserver"
	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/machine/vfs"
)

// setBootstrapKeys makes a node's configuration ask for its certificates.
func setBootstrapKeys(config apiserver.Object) {
	for key, value := range map[string]string{"certFile": "", "keyFile": "", "clientCA": "client-ca.crt"} {
		config.Set(value, "servingInfo", key)
	}
	for key, value := range map[string]string{
		"pod-manifest-path": "/etc/origin/node/pods", "bootstrap-kubeconfig": "/etc/origin/node/bootstrap.kubeconfig", "cert-dir": "/etc/origin/node/certificates",
		"feature-gates": "RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true", "rotate-certificates": "true",
	} {
		config.Set([]string{value}, "kubeletArguments", key)
	}
	config.Set("node.kubeconfig", "masterKubeConfig")
}

func createGroups(s *scene) error {
	for _, group := range s.Cluster.Groups {
		if err := s.on(nil).createGroup(group); err != nil {
			return err
		}
	}
	return nil
}

// createGroup knows only the edits that set a dotted key.
func (s *scene) createGroup(group blueprint.Group) error {
	stock, err := s.render("ansible/node-config.yaml")
	if err != nil {
		return err
	}
	text, err := editedYAML([]byte(stock), func(config apiserver.Object) {
		for _, edit := range group.Edits {
			if text, isText := edit.Value.(string); isText && text != "" {
				_ = yaml.Unmarshal([]byte(text), &edit.Value) // what is not YAML stays text
			}
			if edit.Action == "" && !strings.Contains(edit.Key, "[") {
				config.Set(edit.Value, strings.Split(edit.Key, ".")...)
			}
		}
		config.Set([]string{strings.Join(group.Labels, ",")}, "kubeletArguments", "node-labels")
		setBootstrapKeys(config)
	})
	if err == nil {
		_, err = s.admin.Create(apiserver.Object{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": apiserver.Object{"name": group.Name, "namespace": "openshift-node"}, "data": apiserver.Object{"node-config.yaml": string(text)}})
	}
	return err
}

// createDaemonSets puts their pods on every node, converted or not.
func createDaemonSets(s *scene) error {
	anywhere := func(project apiserver.Object) {
		project.Set("", "metadata", "annotations", "openshift.io/node-selector")
	}
	project := apiserver.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": apiserver.Object{"name": "openshift-sdn"}}
	anywhere(project)
	_, created := s.admin.Create(project)
	_, updated := s.admin.Update(apiserver.Namespaces, "", "openshift-node", anywhere)
	return errors.Join(created, updated,
		s.admin.GrantSCC("privileged", "system:serviceaccount:openshift-node:sync"), s.admin.GrantSCC("privileged", "system:serviceaccount:openshift-sdn:sdn"),
		s.create("ansible/daemonsets.yaml"))
}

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
	script(`sed -i 's/^OPTIONS=.*/OPTIONS=/; s/^IMAGE_VERSION=.*/IMAGE_VERSION=v3.10/' /etc/sysconfig/$prefix-node
		printf 'DEBUG_LOGLEVEL=2\nBOOTSTRAP_CONFIG_NAME=%s\n' "$group" >>/etc/sysconfig/$prefix-node
		systemctl daemon-reload
		systemctl --no-block start $prefix-node`),
	admitNode,
)

func installNodeService(s *scene) error {
	files := []vfs.Entry{
		vfs.File("/usr/local/bin/openshift-node", 0o500, embedded("ansible/launcher.sh")),
		vfs.File("/etc/tmpfiles.d/cleanup-cni.conf", 0o644, "r /etc/cni/net.d/80-openshift-network.conf\nr /etc/origin/openvswitch/conf.db\n"),
	}
	if s.Host.NodeName != s.Host.Hostname {
		files = append(files, vfs.File("/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE", 0o644, s.Host.NodeName+"\n"))
	}
	return errors.Join(s.machine.FS.Put(files...),
		s.install("/etc/systemd/system/"+s.Cluster.Product.Prefix+"-node.service", 0o644, "node.service"),
		s.editYAML("/etc/origin/node/bootstrap-node-config.yaml", func(config apiserver.Object) {
			config.Set(strings.ReplaceAll(s.ImageFormat(), "${version}", "v"+blueprint.NewRelease), "imageConfig", "format")
			setBootstrapKeys(config)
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
	group := s.Cluster.Groups[slices.IndexFunc(s.Cluster.Groups, func(g blueprint.Group) bool { return g.Name == s.Host.Group })]
	group.Name = "made-by-hand"
	return errors.Join(s.createGroup(group), s.run("sed -i 's/^BOOTSTRAP_CONFIG_NAME=.*/BOOTSTRAP_CONFIG_NAME=made-by-hand/' /etc/sysconfig/$prefix-node"))
}
