package kube

import (
	"slices"
	"strings"
)

// Subject is the common name that the request asks for, or empty if it cannot be read.
func (r *SigningRequest) Subject() string {
	if request := r.parse(); request != nil {
		return request.Subject.CommonName
	}
	return ""
}

// NodeName is the node that the request claims to be for, or empty.
func (r *SigningRequest) NodeName() string {
	if name, isNode := strings.CutPrefix(r.Subject(), "system:node:"); isNode {
		return name
	}
	return ""
}

// Purpose is "client", "serving", or "other" for both and neither.
func (r *SigningRequest) Purpose() string {
	switch client, serving := slices.Contains(r.Spec.Usages, "client auth"), slices.Contains(r.Spec.Usages, "server auth"); {
	case client == serving:
		return "other"
	case client:
		return "client"
	}
	return "serving"
}
