package kube

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// HostSubnet is a node's part of the pod network.
type HostSubnet struct {
	Metadata Meta
	HostIP   string
	// With EgressCIDRs, the masters move the EgressIPs to another node that has them.
	EgressIPs, EgressCIDRs []string
}

// LocalVolume is a PersistentVolume, as far as it tells which nodes have its data.
type LocalVolume struct {
	Metadata Meta
	Spec     struct {
		Local, HostPath *struct{ Path string }
		ClaimRef        *struct{ Namespace, Name string }
		NodeAffinity    json.RawMessage
	}
}

// Before Kubernetes 1.10, the affinity was an annotation.
const volumeAffinity = "volume.alpha.kubernetes.io/node-affinity"

// PinnedTo reports whether the volume is on a node's own disk, and its affinity names that node.
func (v LocalVolume) PinnedTo(node *Node) bool {
	affinity := string(v.Spec.NodeAffinity) + v.Metadata.Annotations[volumeAffinity]
	name := cmp.Or(node.Metadata.Labels["kubernetes.io/hostname"], node.Metadata.Name)
	return (v.Spec.Local != nil || v.Spec.HostPath != nil) && strings.Contains(affinity, strconv.Quote(name))
}

// ClaimUser is a pod, with the claims that it mounts.
type ClaimUser struct {
	Metadata Meta
	Spec     struct {
		Volumes []struct {
			PersistentVolumeClaim struct{ ClaimName string }
		}
	}
}

// Mounts reports whether the volume is on a node's own disk, and the pod mounts it.
func (p ClaimUser) Mounts(v LocalVolume) bool {
	claim := v.Spec.ClaimRef
	if claim == nil || claim.Namespace != p.Metadata.Namespace || v.Spec.Local == nil && v.Spec.HostPath == nil {
		return false
	}
	for _, volume := range p.Spec.Volumes {
		if volume.PersistentVolumeClaim.ClaimName == claim.Name {
			return true
		}
	}
	return false
}
