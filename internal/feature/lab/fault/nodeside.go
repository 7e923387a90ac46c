package fault

import (
	"fmt"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

var againstNodes = []Fault{
	{Name: "unsupported-bootstrap", On: Worker, Effect: "The 3.9 node is set to fetch its configuration, as on a cloud's scale group", inject: script(`
		echo BOOTSTRAP_CONFIG_NAME=node-config-compute >>/etc/sysconfig/$prefix-node
		sed -i 's/ start node / start node --bootstrap-config-name=${BOOTSTRAP_CONFIG_NAME} /' /etc/systemd/system/$prefix-node.service`)},
	{Name: "docker-exec", On: Node, Effect: "Docker is 1.13.1-84, which cannot run a command in a container", inject: installBrokenDocker,
		needs: onEveryNode("Docker as the runtime", func(h *blueprint.Host) bool { return hasDocker(h) && !h.CRIO })},
	{Name: "network-room", On: Master, Effect: "A pod that no drain moves has requested nearly all of the master's CPU", inject: fillNode},
	{Name: "signing-duration", On: Master, Effect: "The controllers are set to sign certificates for 20 minutes",
		inject: setting(masterConfig, []string{"20m"}, "kubernetesMasterConfig", "controllerArguments", "experimental-cluster-signing-duration")},
}

func installBrokenDocker(s *scene) error {
	broken := catalog.Docker("1.13.1")
	broken.Release = "84.git07f3374.el7.centos"
	broken.Files = append(broken.Files, docker.BrokenRunc())
	return s.machine.Packages.Install(broken)
}

func fillNode(s *scene) error {
	objects, err := apiserver.ParseObjects(fmt.Appendf(nil, `
apiVersion: v1
kind: Pod
metadata: {namespace: default, name: filler-%d}
spec:
  nodeName: %q
  containers:
  - {name: filler, image: %q, resources: {requests: {cpu: %dm}}}
`, s.Number(), s.Host.NodeName, s.Cluster.Image("pod"), s.machine.CPUs*1000-250))
	if err != nil {
		return err
	}
	_, err = s.admin.Create(objects[0])
	return err
}
