// Package dockerauth edits config.json, in which Docker, CRI-O and the kubelet find registry logins.
package dockerauth

import (
	"bytes"
	_ "crypto/sha256" // The reference parser takes only digests whose hash is linked in.
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

const (
	hub = "docker.io"
	// hubKey is the one spelling of Docker Hub that every reader of the file knows.
	hubKey = "https://index.docker.io/v1/"
)

// File is a config.json. What it holds beside the logins is kept as it is.
type File struct {
	rest  map[string]json.RawMessage
	auths map[string]json.RawMessage
}

type login struct {
	Auth string `json:"auth"`
}

// Parse reads a config.json; empty content is a file without logins. Errors never quote the content, which is secret.
func Parse(content []byte) (*File, error) {
	f := &File{}
	if len(bytes.TrimSpace(content)) > 0 && json.Unmarshal(content, &f.rest) != nil {
		return nil, errors.New("it is not a JSON object")
	}
	if auths := f.rest["auths"]; auths != nil && json.Unmarshal(auths, &f.auths) != nil {
		return nil, errors.New(`its "auths" is not a JSON object`)
	}
	return f, nil
}

// Encode is a login as the file holds it.
func Encode(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// RegistryOf is the host that an image comes from. It is empty for an invalid reference.
func RegistryOf(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	// A normalized name starts with its registry. reference.Domain would miss one with an underscore in it.
	registry, _, _ := strings.Cut(named.Name(), "/")
	return registry
}

// hostOf reads a key of the file, which may be a URL.
func hostOf(key string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
	if host == "index.docker.io" {
		return hub
	}
	return host
}

func (f *File) keysOf(registry string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.auths)), func(key string) bool { return hostOf(key) != hostOf(registry) })
}

// Get is the encoded login for a registry, or empty.
func (f *File) Get(registry string) string {
	for _, key := range f.keysOf(registry) {
		var found login
		if json.Unmarshal(f.auths[key], &found) == nil && found.Auth != "" {
			return found.Auth
		}
	}
	return ""
}

// With is the file's content with this encoded login as the only one for the registry.
func (f *File) With(registry, encoded string) ([]byte, error) {
	auths, whole := map[string]any{}, map[string]any{}
	for key, value := range f.auths {
		auths[key] = value
	}
	for _, key := range f.keysOf(registry) {
		delete(auths, key)
	}
	if hostOf(registry) == hub {
		registry = hubKey
	}
	auths[registry] = login{encoded}
	for key, value := range f.rest {
		whole[key] = value
	}
	whole["auths"] = auths
	content, err := json.MarshalIndent(whole, "", "\t")
	return append(content, '\n'), err
}
