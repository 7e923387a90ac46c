package fault

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
)

func fillLedger(s *scene) error {
	return s.fillEmptyDir("accounts", "app", fmt.Sprint("ledger", s.Number()), "data", "entries.db")
}

func pushImage(s *scene) error {
	const link = "docker/registry/v2/repositories/shop/orders/_manifests/tags/latest/current/link"
	return s.fillEmptyDir("default", "deploymentconfig", "docker-registry", "registry-storage", link)
}

// fillEmptyDir writes a file into a volume of each pod that has a label, as the application would.
func (s *scene) fillEmptyDir(namespace, label, value, volume, file string) error {
	for _, pod := range s.Store.List(apiserver.Pods, namespace) {
		for _, h := range s.Cluster.Nodes() {
			if pod.Labels()[label] != value || pod.Str("spec", "nodeName") != h.NodeName {
				continue
			}
			folder := h.DataDir + "/openshift.local.volumes/pods/" + pod.UID() + "/volumes/kubernetes.io~empty-dir/" + volume
			write := fmt.Sprintf(`file=%s; mkdir -p "${file%%/*}"; echo precious >"$file"`, shellescape.Quote(folder+"/"+file))
			if err := s.on(h).run(write); err != nil {
				return err
			}
		}
	}
	return nil
}
