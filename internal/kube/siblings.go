package kube

import (
	"maps"
	"reflect"
)

// shareWith has a pod use the memory of another for all that they agree on. A list has the pods of one
// workload side by side, and those differ in little but their names.
func (p *Pod) shareWith(other *Pod) {
	if p.Metadata.Namespace != other.Metadata.Namespace {
		return
	}
	p.Metadata.Namespace = other.Metadata.Namespace
	if maps.Equal(p.Metadata.Labels, other.Metadata.Labels) {
		p.Metadata.Labels = other.Metadata.Labels
	}
	if maps.Equal(p.Metadata.Annotations, other.Metadata.Annotations) {
		p.Metadata.Annotations = other.Metadata.Annotations
	}
	share(&p.Metadata.OwnerReferences, &other.Metadata.OwnerReferences)
	share(&p.Status, &other.Status)
	node := p.Spec.NodeName
	p.Spec.NodeName = other.Spec.NodeName
	share(&p.Spec, &other.Spec)
	p.Spec.NodeName = node
}

func share[T any](own, other *T) {
	if reflect.DeepEqual(own, other) {
		*own = *other
	}
}
