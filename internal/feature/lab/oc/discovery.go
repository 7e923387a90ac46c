package oc

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// discover returns the served apiVersions. One broken aggregated API fails it, and with it a migration.
func (s *session) discover() ([]string, error) {
	groups, err := s.do(http.MethodGet, "/apis", nil)
	if err != nil {
		return nil, err
	}
	versions := []string{"v1"}
	for _, group := range groups.List("groups") {
		for _, version := range group.List("versions") {
			name := version.Str("groupVersion")
			if _, err := s.raw(http.MethodGet, "/apis/"+name, nil); err != nil {
				return nil, fmt.Errorf("unable to retrieve the complete list of server APIs: %s: %w", name, err)
			}
			versions = append(versions, name)
		}
	}
	return versions, s.renewCache(versions)
}

// renewCache keeps the served versions under $HOME. A run that finds one there which the server has lost
// fails, and the next one passes.
func (s *session) renewCache(served []string) error {
	if s.Getenv == nil {
		return nil
	}
	file := path.Join(s.Getenv("HOME"), ".kube", "servergroups")
	cached, _ := s.Files.ReadFile(file)                                    // there is none at first
	_ = s.Files.WriteFile(file, []byte(strings.Join(served, "\n")), 0o660) // oc works without its cache
	for version := range strings.FieldsSeq(string(cached)) {
		if !slices.Contains(served, version) {
			return fmt.Errorf("the server doesn't have the resources of %s", version)
		}
	}
	return nil
}
