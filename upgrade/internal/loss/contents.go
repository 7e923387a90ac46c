package loss

import (
	"strings"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// ContentsOf tells whose data it is, and which nodes it knows.
func ContentsOf(values etcd.Values) facts.Contents {
	contents := facts.Contents{Kubelets: map[string]string{}, Groups: map[string]map[string]string{}}
	for id, o := range explaining(values) {
		switch {
		case id.Kind == "Node":
			contents.Kubelets[id.Name] = text(o.body, "status.nodeInfo.kubeletVersion")
		case id.Kind == "ConfigMap" && id.Namespace == nodegroup.Namespace:
			contents.Groups[id.Name] = filesOf(o)
		}
	}
	for key, value := range values {
		if strings.Contains(key, "/secrets/default/default-token-") {
			contents.CAs = append(contents.CAs, certs.In(value)...)
		}
	}
	return contents
}
