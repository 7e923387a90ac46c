package apiserver

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

// KubernetesVersion returns the version of Kubernetes in an OpenShift release.
func KubernetesVersion(release string) string {
	switch release {
	case "3.9":
		return "v1.9.1+a0ce1bc657"
	case "3.11":
		return "v1.11.0+d4cacc0"
	}
	return "v1.10.0+b81c8f8"
}

// OpenShiftVersion returns the full version of a release's programs.
func OpenShiftVersion(release string) string {
	switch release {
	case "3.9":
		return "v3.9.0+ba7faec-1"
	case "3.11":
		return "v3.11.0+62803d0-1"
	}
	return "v3.10.0+0c4577e-1"
}

func versionDocument(version string) Object {
	numbers := strings.Split(version[1:], ".")
	_, commit, _ := strings.Cut(version, "+")
	return Object{"major": numbers[0], "minor": numbers[1], "gitVersion": version, "gitCommit": commit, "platform": "linux/amd64"}
}

// servedVersions lists every apiVersion once, each group's preferred one first.
var servedVersions = sync.OnceValue(func() []string {
	var versions []string
	for _, r := range resources {
		for _, version := range r.Versions {
			if r != ServiceBrokers && !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	return versions
})

// document returns the version or discovery document at a path, or nil.
func (s *Server) document(path string) Object {
	switch path {
	case "/version":
		return versionDocument(KubernetesVersion(s.config.Release))
	case "/version/openshift":
		if build := s.config.Build; build != "" && build != s.config.Release+".0" {
			return versionDocument("v" + build)
		}
		return versionDocument(OpenShiftVersion(s.config.Release))
	case "/api", "/oapi":
		return Object{"kind": "APIVersions", "versions": []string{"v1"}}
	case "/api/v1", "/oapi/v1":
		return resourceList("v1", path == "/oapi/v1")
	case "/apis":
		return Object{"kind": "APIGroupList", "apiVersion": "v1", "groups": s.groups()}
	}
	name, found := strings.CutPrefix(path, "/apis/")
	switch {
	case !found || name == "v1":
	case slices.Contains(servedVersions(), name):
		return resourceList(name, strings.HasSuffix(groupOf(name), ".openshift.io"))
	case !strings.Contains(name, "/"):
		return named(s.groups(), name)
	}
	return nil
}

func (s *Server) groups() []Object {
	versions := slices.Clone(servedVersions())
	for _, r := range s.withheld() {
		versions = slices.DeleteFunc(versions, func(version string) bool { return version == r.Versions[0] })
	}
	for _, service := range s.store.List(APIServices, "") {
		if service.Get("spec", "service") != nil {
			versions = append(versions, service.Str("spec", "group")+"/"+service.Str("spec", "version"))
		}
	}
	var groups []Object
	for _, apiVersion := range versions {
		name, version, inGroup := strings.Cut(apiVersion, "/")
		if !inGroup {
			continue
		}
		entry := Object{"groupVersion": apiVersion, "version": version}
		if named(groups, name) == nil {
			groups = append(groups, Object{"kind": "APIGroup", "apiVersion": "v1", "name": name, "preferredVersion": entry})
		}
		group := named(groups, name)
		group.Set(append(group.List("versions"), entry), "versions")
	}
	return groups
}

func resourceList(apiVersion string, openShift bool) Object {
	list := []Object{}
	for _, r := range resources {
		if r.openShift != openShift || !slices.Contains(r.Versions, apiVersion) {
			continue
		}
		entry := Object{"name": r.Name, "singularName": "", "namespaced": r.Namespaced, "kind": r.Kind,
			"verbs": []string{"create", "delete", "get", "list", "patch", "update", "watch"}}
		if r.ShortName != "" {
			entry["shortNames"] = []string{r.ShortName}
		}
		list = append(list, entry)
		if r.status {
			list = append(list, Object{"name": r.Name + "/status", "namespaced": r.Namespaced, "kind": r.Kind, "verbs": []string{"get", "patch", "update"}})
		}
		if r == Pods {
			list = append(list, Object{"name": "pods/eviction", "namespaced": true, "group": "policy", "version": "v1beta1", "kind": "Eviction", "verbs": []string{"create"}})
		}
	}
	return Object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": apiVersion, "resources": list}
}

// serveAggregated answers for a group that an APIService hands to another server.
func (s *Server) serveAggregated(w http.ResponseWriter, path string) error {
	parts := strings.Split(path[1:], "/")
	if len(parts) < 3 || parts[0] != "apis" {
		return errNoSuchPath
	}
	if err := s.reachAggregated(parts[1] + "/" + parts[2]); err != nil {
		return err
	}
	if len(parts) > 3 {
		return errNoSuchPath
	}
	respond(w, http.StatusOK, resourceList(parts[1]+"/"+parts[2], false))
	return nil
}

// reachAggregated takes that server to be up if its Available condition says so.
func (s *Server) reachAggregated(apiVersion string) error {
	group, version, _ := strings.Cut(apiVersion, "/")
	switch service := s.store.Get(APIServices, "", version+"."+group); {
	case service.Get("spec", "service") == nil:
		return errNoSuchPath
	case service.Condition("Available").Str("status") != "True":
		return &StatusError{Code: http.StatusServiceUnavailable, Reason: "ServiceUnavailable", Message: "service unavailable"}
	}
	return nil
}
