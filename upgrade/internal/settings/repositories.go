package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/inventory"
)

// Repository is one entry of openshift_additional_repos, as a section of a yum .repo file.
type Repository struct {
	Name    string
	Options []Option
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
		repository := Repository{Name: name, Options: []Option{
			{"name", cmp.Or(text("description"), text("name"), name)},
			{"baseurl", text("baseurl")},
			{"enabled", yumBool(cmp.Or(text("enabled"), "0"))},
			{"gpgcheck", yumBool(cmp.Or(text("gpgcheck"), "1"))},
			{"sslverify", yumBool(cmp.Or(text("sslverify"), "1"))},
		}}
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
