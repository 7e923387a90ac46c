package settings

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/templates"
)

// OriginRepository is the id of the yum repository that okdup adds.
func (s *Settings) OriginRepository() string { return s.Release.Sources[release.Origin].Repository }

// UseMirror makes every node take OKD's packages from the address that --repo-url gives.
func (s *Settings) UseMirror(address string) diag.Findings {
	refuse := func(message, fix string) diag.Findings {
		return diag.Findings{{Check: "repo-url", Severity: diag.Error, Message: "--repo-url: " + message, Fix: fix}}
	}
	const inInventory = "name the repository in openshift_additional_repos"
	if _, err := templates.OriginRepository(s.Release, address); err != nil {
		return refuse(err.Error(), "give the address of the folder that holds repodata/")
	}
	parsed, _ := url.Parse(address)
	switch {
	case parsed.User != nil:
		return refuse("the address holds a login, which the plan would have to store", inInventory+", and set openshift_enable_origin_repo=false")
	case parsed.Host == "" && parsed.Scheme != "file":
		return refuse("the address names no host", "give the address of the folder that holds repodata/")
	case s.Product == templates.Enterprise:
		return refuse("it is for OKD's packages, and this cluster runs OpenShift Container Platform", inInventory)
	}
	s.RepositoryURL = address
	// An upgrade through two releases needs both, and a mirror of CentOS has them side by side.
	if s.Wanted.After(release.Default) {
		for _, named := range release.WithNodeGroups() {
			s.RepositoryURL = strings.Replace(s.RepositoryURL, named.RepositoryFolder(), s.Release.RepositoryFolder(), 1)
		}
	}
	for _, h := range s.Hosts {
		h.OriginRepo = h.Node
	}
	return nil
}

// Repository is one entry of openshift_additional_repos, as a section of a yum .repo file.
type Repository struct {
	Name    string
	At      inventory.Position
	Options []Option
	// Defaulted lists the options that the entry leaves out, and that therefore yield to a file's own.
	Defaulted []string
}

// Address is the repository's baseurl.
func (r Repository) Address() string {
	for _, option := range r.Options {
		if option.Key == "baseurl" {
			return option.Value
		}
	}
	return ""
}

// Option is one line of a section.
type Option struct{ Key, Value string }

var repositoryName = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]*$`)

func (r *reader) repositories(h *inventory.Host) []Repository {
	const variable = "openshift_additional_repos"
	var entries []map[string]any
	h.Decode(variable, &entries)
	var repositories []Repository
	for i, entry := range entries {
		text := func(key string) string {
			if entry[key] == nil {
				return ""
			}
			return strings.Join(strings.Fields(fmt.Sprint(entry[key])), " ")
		}
		// A name may be prose; then the id serves.
		name := text("name")
		if !repositoryName.MatchString(name) {
			name = text("id")
		}
		if !repositoryName.MatchString(name) || text("baseurl") == "" {
			r.refuse("setting", h.Where(variable), fmt.Sprintf("entry %d of %s lacks a plain name or a baseurl", i+1, variable),
				"write it as {'name': 'my-repo', 'baseurl': 'https://...', 'enabled': 1}")
			continue
		}
		repository := Repository{Name: name, At: h.Where(variable), Options: []Option{
			{"name", cmp.Or(text("description"), text("name"), name)},
			{"baseurl", text("baseurl")},
			{"enabled", yumBool(cmp.Or(text("enabled"), "0"))},
			{"gpgcheck", yumBool(cmp.Or(text("gpgcheck"), "1"))},
			{"sslverify", yumBool(cmp.Or(text("sslverify"), "1"))},
		}}
		for _, key := range []string{"enabled", "gpgcheck", "sslverify"} {
			if text(key) == "" {
				repository.Defaulted = append(repository.Defaulted, key)
			}
		}
		for _, key := range []string{"gpgkey", "sslclientkey", "sslclientcert", "sslcacert"} {
			if text(key) != "" {
				repository.Options = append(repository.Options, Option{key, text(key)})
			}
		}
		repositories = append(repositories, repository)
	}
	return repositories
}

func yumBool(text string) string {
	switch strings.ToLower(text) {
	case "1", "true", "yes", "on":
		return "1"
	}
	return "0"
}
