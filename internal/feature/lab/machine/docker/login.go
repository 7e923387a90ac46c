package docker

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// Guarded is a Registry that asks for a login.
type Guarded interface {
	// Admits is given a registry's host, and "user:password" or nothing.
	Admits(host, login string) bool
}

// authorize tries the login that a config.json has for the image's registry.
func (e *Engine) authorize(name string, loginFile []byte) error {
	host, _, _ := strings.Cut(name, "/")
	if guard, asks := e.registry.(Guarded); asks && !guard.Admits(host, LoginFor(host, loginFile)) {
		return fmt.Errorf("Get https://%s/v2/: unauthorized: authentication required", host) //nolint:staticcheck // docker's words
	}
	return nil
}

// LoginFor is the "user:password" that a config.json has for a registry, or nothing.
func LoginFor(host string, loginFile []byte) string {
	var file struct {
		Auths map[string]struct{ Auth string }
	}
	_ = json.Unmarshal(loginFile, &file) // a damaged file has no logins
	for key, entry := range file.Auths {
		if named, _, _ := strings.Cut(strings.TrimPrefix(key, "https://"), "/"); strings.TrimPrefix(named, "index.") == host {
			login, _ := base64.StdEncoding.DecodeString(entry.Auth) // nor has a damaged entry
			return string(login)
		}
	}
	return ""
}
