package kubelet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

func (k *kubelet) remote() bool { return k.flags.Get("container-runtime", "docker") != "docker" }

// runtime runs this kubelet's containers.
func (k *kubelet) runtime() *docker.Engine {
	if k.remote() {
		return k.Machine.CRIO.Engine
	}
	return k.Machine.Docker
}

func (k *kubelet) checkRuntime() error {
	endpoint := k.flags.Get("container-runtime-endpoint", "")
	release := strings.Split(blueprint.Kubernetes(k.release)[1:], ".")
	switch version := k.runtime().Version(); {
	case !k.remote() && version == "":
		return errors.New("failed to create kubelet: Cannot connect to the Docker daemon at unix:///var/run/docker.sock")
	case !k.remote():
	case version == "" || strings.TrimPrefix(endpoint, "unix://") != docker.CRIOSocket:
		return fmt.Errorf("failed to connect to the remote container runtime at %s", endpoint)
	case !strings.HasPrefix(version, release[0]+"."+release[1]+"."):
		return fmt.Errorf("failed to create kubelet: rpc error: code = Unimplemented desc = CRI-O %s has another version of the runtime service", version)
	}
	return nil
}

// sandboxImage is CRI-O's own choice, and the kubelet's only with Docker.
func (k *kubelet) sandboxImage() string {
	if k.remote() {
		return k.Machine.CRIO.PauseImage()
	}
	return k.flags.Get("pod-infra-container-image", "k8s.gcr.io/pause-amd64:3.1")
}

func (k *kubelet) runtimeVersion() string {
	return map[bool]string{false: "docker://", true: "cri-o://"}[k.remote()] + k.runtime().Version()
}
