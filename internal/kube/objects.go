package kube

import (
	"slices"
	"strings"
)

// The types in this package hold only the fields that okdup reads, so none may be sent back with
// Replace: what they omit would be erased.

// Meta is an object's metadata.
type Meta struct {
	Name              string
	Namespace         string
	UID               string
	ResourceVersion   string
	Generation        int64
	CreationTimestamp string
	DeletionTimestamp string
	Labels            map[string]string
	Annotations       map[string]string
	OwnerReferences   []Owner
}

// ID is "namespace/name".
func (m Meta) ID() string { return m.Namespace + "/" + m.Name }

// Owner is an owner reference.
type Owner struct {
	Kind, Name string
	Controller bool
}

// Object is any object, when only its metadata matters.
type Object struct{ Metadata Meta }

// Condition is one entry of status.conditions.
type Condition struct{ Type, Status, Reason, Message, LastHeartbeatTime string }

// Conditions is status.conditions.
type Conditions []Condition

// Get returns the zero Condition if there is none of that type.
func (cs Conditions) Get(kind string) Condition {
	if i := slices.IndexFunc(cs, func(c Condition) bool { return c.Type == kind }); i >= 0 {
		return cs[i]
	}
	return Condition{}
}

// True reports whether the condition of that type holds.
func (cs Conditions) True(kind string) bool { return cs.Get(kind).Status == "True" }

// Node is a v1 Node.
type Node struct {
	Metadata Meta
	Spec     struct {
		ExternalID    string
		Unschedulable bool
		Taints        []Taint
	}
	Status struct {
		Capacity    map[string]string
		Allocatable map[string]string
		Addresses   []struct{ Type, Address string }
		Conditions  Conditions
		NodeInfo    struct{ KubeletVersion string }
	}
}

// Ready is the node's Ready condition.
func (n *Node) Ready() bool { return n.Status.Conditions.True("Ready") }

// Runs reports whether the kubelet is of a minor release such as "1.10".
func (n *Node) Runs(release string) bool {
	return strings.HasPrefix(n.Status.NodeInfo.KubeletVersion, "v"+release+".")
}

// ConfigMap is a v1 ConfigMap.
type ConfigMap struct {
	Metadata Meta
	Data     map[string]string
}

// APIService is a registered API group.
type APIService struct {
	Metadata Meta
	Spec     struct {
		Service *struct{ Namespace, Name string }
	}
	Status struct{ Conditions Conditions }
}

// ImageStream is an image.openshift.io/v1 ImageStream.
type ImageStream struct {
	Metadata Meta
	Spec     struct{ Tags []StreamTag }
}

// StreamTag is one tag of an ImageStream's spec.
type StreamTag struct {
	Name string
	From struct{ Kind, Name string }
}

// Version is the answer of /version and /version/openshift.
type Version struct{ GitVersion string }
