package install

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// registryLogin leaves what "docker login" did, for root and for the kubelet.
func (s *hostSetup) registryLogin() {
	if s.Login == nil {
		return
	}
	auth := base64.StdEncoding.EncodeToString([]byte(s.Login.User + ":" + s.Login.Password))
	for _, home := range []string{"/root", "/var/lib/origin"} {
		s.add(vfs.Dir(home+"/.docker", 0o700), vfs.File(home+"/.docker/config.json", 0o600, fmt.Sprintf("{\"auths\": {%q: {\"auth\": %q}}}\n", s.Login.Registry, auth)))
	}
}

func (s *hostSetup) runtimes() {
	if s.This.Docker != "" {
		s.service("docker")
	}
	if !s.This.CRIO {
		return
	}
	s.install("runc")
	s.service("cri-o")
	if s.Bootstrapped() {
		s.install("cri-tools")
		s.add(vfs.File("/etc/crictl.yaml", 0o644, "runtime-endpoint: unix://"+docker.CRIOSocket+"\n"))
	}
	s.file("/etc/crio/crio.conf", 0o644, "node/crio.conf")
	s.removed = append(s.removed, "/etc/cni/net.d/100-crio-bridge.conf", "/etc/cni/net.d/200-loopback.conf")
	if s.OpenShiftSDN() && !s.Bootstrapped() {
		s.add(vfs.File("/etc/cni/net.d/openshift-sdn.conf", 0o644, `{"cniVersion": "0.1.0", "name": "openshift-sdn", "type": "openshift-sdn"}`+"\n"))
	}
}

func (s *hostSetup) runtimeArguments() map[string][]string {
	arguments := map[string][]string{}
	if s.This.Containerized {
		arguments["volume-plugin-dir"] = []string{"/etc/origin/kubelet-plugins/volume/exec"}
	}
	if s.This.CRIO {
		arguments["container-runtime"], arguments["runtime-request-timeout"] = []string{"remote"}, []string{"10m"}
		arguments["container-runtime-endpoint"], arguments["image-service-endpoint"] = []string{docker.CRIOSocket}, []string{docker.CRIOSocket}
	}
	return arguments
}

// containerize turns what the roles have laid out into its containerized form.
func (s *hostSetup) containerize() {
	const units = "/etc/systemd/system/"
	prefix := s.Product.Prefix
	s.packages = slices.DeleteFunc(s.packages, func(name string) bool {
		return name == "etcd" || name == "openvswitch" && !s.OwnOVS || strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, "-excluder")
	})
	s.entries = slices.DeleteFunc(s.entries, func(e vfs.Entry) bool { return strings.HasPrefix(e.Path, "/usr/lib/systemd/system/") })
	if !s.This.Node {
		s.service("docker")
	}
	if s.This.Etcd {
		for i := range s.entries {
			s.entries[i].UID, s.entries[i].GID = 0, 0
		}
		s.units[slices.Index(s.units, "etcd.service")] = "etcd_container.service"
		s.add(vfs.Link(units+"etcd.service", "/dev/null"))
		s.file(units+"etcd_container.service", 0o644, "container/etcd.service")
	}
	if s.This.Master {
		s.file(units+prefix+"-master-api.service", 0o644, "container/api.service")
		s.file(units+prefix+"-master-controllers.service", 0o644, "container/controllers.service")
		s.add(proc.Binary("/usr/local/bin/openshift", "openshift", s.Product.Old), proc.Binary("/usr/local/bin/oc", "oc", s.Product.Old), vfs.Link("/usr/local/bin/kubectl", "oc"))
	}
	if s.This.Node {
		s.file(units+prefix+"-node.service", 0o644, "container/node.service")
		s.file(units+prefix+"-node-dep.service", 0o644, "container/node-dep.service")
	}
	if slices.Contains(s.units, "openvswitch.service") && !s.OwnOVS {
		s.file(units+"openvswitch.service", 0o644, "container/openvswitch.service")
		s.add(vfs.File("/etc/sysconfig/openvswitch", 0o644, "IMAGE_VERSION=v"+s.Product.Old+"\n"))
	}
}

// MasterMounts adds to a master container's usual ones the identity providers' files that lie elsewhere.
func (s *hostSetup) MasterMounts() []string {
	mounts := []string{"/etc/origin", "/etc/pki", "/var/log", s.This.DataDir}
	for _, provider := range s.IdentityProviders {
		for _, file := range append([]string{provider.PasswordFile, provider.CAFile}, provider.OtherFiles...) {
			if file != "" && !strings.HasPrefix(file, "/etc/origin/") {
				mounts = append(mounts, file)
			}
		}
	}
	return mounts
}
