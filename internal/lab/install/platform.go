package install

import (
	"encoding/base64"
	"fmt"

	"github.com/okdup/okdup/internal/lab/machine/vfs"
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
