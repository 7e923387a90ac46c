package examples

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// SealAnnotation has a digest of what the API keeps of a template, so that a later edit shows.
// DigestAnnotation cannot tell: it is of the file, some of whose fields the API drops.
const SealAnnotation = "okdup/content-digest"

// kept is the part of a template that the API stores.
type kept struct {
	Metadata struct {
		Labels, Annotations map[string]string `json:",omitempty"`
	}
	Message    string            `json:",omitempty"`
	Labels     map[string]string `json:",omitempty"`
	Objects    []any             `json:",omitempty"`
	Parameters []struct {
		Name, DisplayName, Description, Value, Generate, From string
		Required                                              bool
	} `json:",omitempty"`
}

// ContentDigest is the same for a template's JSON as it is sent and as it is stored.
func ContentDigest(template []byte) (string, error) {
	var content kept
	if err := json.Unmarshal(template, &content); err != nil {
		return "", err
	}
	delete(content.Metadata.Annotations, SealAnnotation)
	canonical, err := json.Marshal(content)
	sum := sha256.Sum256(canonical)
	return fmt.Sprintf("%x", sum[:8]), err
}

// Seal adds the SealAnnotation to the JSON of a Template's Object.
func Seal(template []byte) ([]byte, error) {
	digest, err := ContentDigest(template)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(template, &fields); err != nil {
		return nil, err
	}
	var meta metadata
	if err := json.Unmarshal(fields["metadata"], &meta); err != nil {
		return nil, err
	}
	meta.Annotations[SealAnnotation] = digest
	if fields["metadata"], err = json.Marshal(meta); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
