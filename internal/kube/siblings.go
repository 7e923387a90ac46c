package kube

import (
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/okdup/okdup/internal/memo"
)

// The pods of one workload differ in little but their names and nodes. This file decodes the rest once, and has them share it.

// sentPod leaves as text what is likely to repeat.
type sentPod struct {
	Metadata struct {
		Meta
		Labels, Annotations, OwnerReferences jsontext.Value
	}
	Spec struct {
		NodeName string
		Rest     jsontext.Value `json:",embed"` //nolint:staticcheck // this decoder's tag for all other fields
	}
	Status PodStatus
}

// emptied keeps only the buffers.
func (s *sentPod) emptied() (empty sentPod) {
	empty.Metadata.Labels = s.Metadata.Labels[:0]
	empty.Metadata.Annotations = s.Metadata.Annotations[:0]
	empty.Metadata.OwnerReferences = s.Metadata.OwnerReferences[:0]
	empty.Spec.Rest = s.Spec.Rest[:0]
	return empty
}

var (
	sentPods   = sync.Pool{New: func() any { return new(sentPod) }}
	specs      = decoder[PodSpec]()
	stringMaps = decoder[map[string]string]()
	ownerLists = decoder[[]Owner]()
)

// decoder takes an empty text for the zero value.
func decoder[T any]() memo.Fallible[string, *T] {
	return memo.NewFallible(func(text string) (*T, error) {
		value := new(T)
		if text == "" {
			return value, nil
		}
		return value, json.Unmarshal([]byte(text), value, lenient)
	})
}

// UnmarshalJSONFrom always gives the pod a PodSpec.
func (p *Pod) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	sent := sentPods.Get().(*sentPod)
	defer sentPods.Put(sent)
	*sent = sent.emptied()
	if err := json.UnmarshalDecode(from, sent); err != nil {
		return err
	}
	spec, specErr := memo.TryBytes(specs, sent.Spec.Rest)
	labels, labelsErr := memo.TryBytes(stringMaps, sent.Metadata.Labels)
	annotations, annotationsErr := memo.TryBytes(stringMaps, sent.Metadata.Annotations)
	owners, ownersErr := memo.TryBytes(ownerLists, sent.Metadata.OwnerReferences)
	*p = Pod{Metadata: sent.Metadata.Meta, Spec: PlacedSpec{sent.Spec.NodeName, spec}, Status: sent.Status}
	p.Metadata.Labels, p.Metadata.Annotations, p.Metadata.OwnerReferences = *labels, *annotations, *owners
	return errors.Join(specErr, labelsErr, annotationsErr, ownersErr)
}

// UnmarshalJSON is the same for encoding/json.
func (p *Pod) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, p, lenient) }

// shareStatuses is for a list, which has siblings side by side. The text of a status has times and ids, and so never repeats.
func shareStatuses(pods []Pod) {
	for i := 1; i < len(pods); i++ {
		own, last := &pods[i].Status, &pods[i-1].Status
		if own.Phase == last.Phase && slices.Equal(own.Conditions, last.Conditions) && slices.Equal(own.ContainerStatuses, last.ContainerStatuses) {
			*own = *last
		}
	}
}
