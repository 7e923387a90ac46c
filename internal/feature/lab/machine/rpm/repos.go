package rpm

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/ini.v1"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Mirror stands for every package server that the lab's hosts can reach.
type Mirror struct {
	mu    sync.Mutex
	repos map[string][]*Package
	// published holds every package that was ever served, by the content of its file.
	published map[string]*Package
	withdrawn []string
}

// NewMirror returns a mirror that serves nothing.
func NewMirror() *Mirror {
	return &Mirror{repos: map[string][]*Package{}, published: map[string]*Package{}}
}

var urlVariables = strings.NewReplacer("$releasever", "7", "$basearch", "x86_64", "$arch", "x86_64", "$contentdir", "centos")

func canonical(url string) string { return strings.TrimRight(urlVariables.Replace(url), "/") }

// Serve adds packages to the repository at baseURL. One of the same name and version is replaced.
func (m *Mirror) Serve(baseURL string, packages ...*Package) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(m.repos[canonical(baseURL)]), func(old *Package) bool {
		return slices.ContainsFunc(packages, func(p *Package) bool { return p.String() == old.String() })
	})
	m.repos[canonical(baseURL)] = append(kept, packages...)
	for _, p := range packages {
		m.published[string(packageFile("", p).Data)] = p
	}
}

// ServeBeside adds packages to each repository that has one which passes a test.
func (m *Mirror) ServeBeside(test func(*Package) bool, packages ...*Package) {
	m.mu.Lock()
	repos := maps.Clone(m.repos)
	m.mu.Unlock()
	for url, served := range repos {
		if slices.ContainsFunc(served, test) {
			m.Serve(url, packages...)
		}
	}
}

// Withdraw makes a repository unreachable.
func (m *Mirror) Withdraw(baseURL string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.repos, canonical(baseURL))
	m.withdrawn = append(m.withdrawn, canonical(baseURL))
}

// Anywhere is the address at which to Serve a repository id whose mirrors are all taken to work: the
// lab cannot know an operator's own. A withdrawn address and a name in .invalid still fail.
func Anywhere(id string) string { return "anywhere:" + id }

func (m *Mirror) fetchOwn(id string, urls []string) ([]*Package, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	packages, served := m.repos[Anywhere(id)]
	return packages, served && slices.ContainsFunc(urls, func(address string) bool {
		parsed, err := url.Parse(canonical(address))
		return err == nil && !strings.HasSuffix(parsed.Hostname(), ".invalid") && !slices.Contains(m.withdrawn, canonical(address))
	})
}

// Retire takes packages out of every repository. Copies of their files still install.
func (m *Mirror) Retire(gone func(*Package) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for url, packages := range m.repos {
		m.repos[url] = slices.DeleteFunc(slices.Clone(packages), gone)
	}
}

// lookUp finds the package that a file holds, or returns nil.
func (m *Mirror) lookUp(content string) *Package {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.published[content]
}

// newest is the latest package of a name that was ever served, or nil.
func (m *Mirror) newest(name string) (found *Package) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.published {
		if p.Name == name && (found == nil || p.compare(found) > 0) {
			found = p
		}
	}
	return found
}

func (m *Mirror) fetch(urls ...string) ([]*Package, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, url := range urls {
		if packages, ok := m.repos[canonical(url)]; ok {
			return packages, true
		}
	}
	return nil, false
}

// section is one section of yum.conf or of a .repo file.
type section struct {
	id     string
	values map[string]string
}

func (s section) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(s.values[key], ",", " "))
}

func (s section) urls() []string { return append(s.list("baseurl"), s.list("mirrorlist")...) }

func (s section) on(key string, fallback bool) bool {
	if value, set := s.values[key]; set {
		return slices.Contains([]string{"1", "yes", "true", "on"}, strings.ToLower(value))
	}
	return fallback
}

func readSections(disk *vfs.FS, file string) ([]section, error) {
	data, err := disk.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read file://%s: %s", file, vfs.Reason(err))
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true}, data)
	if err != nil {
		return nil, fmt.Errorf("file://%s contains parsing errors: %w", file, err)
	}
	if len(parsed.Section(ini.DefaultSection).Keys()) > 0 {
		return nil, fmt.Errorf("file://%s contains no section headers", file)
	}
	var sections []section
	for _, s := range parsed.Sections()[1:] {
		sections = append(sections, section{s.Name(), s.KeysHash()})
	}
	return sections, nil
}

// repositories is yum's configuration with the command line applied.
type repositories struct {
	main    section
	enabled []section
	origin  map[*Package]section // where each available package comes from
	dead    map[string]bool      // the ids of those that did not answer
}

func readRepositories(disk *vfs.FS, o *getopt.Options) (*repositories, error) {
	r := &repositories{main: section{"main", map[string]string{}}, origin: map[*Package]section{}, dead: map[string]bool{}}
	all, err := readSections(disk, "/etc/yum.conf")
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(s section) bool { return s.id == "main" }); i >= 0 {
		r.main = all[i]
		all = slices.Delete(all, i, i+1)
	}
	for _, setting := range o.Values("setopt") {
		if folders, given := strings.CutPrefix(setting, "reposdir="); given {
			r.main.values["reposdir"] = folders
		}
	}
	r.main.values["reposdir"] = cmp.Or(r.main.values["reposdir"], "/etc/yum/repos.d /etc/yum.repos.d")
	for _, folder := range r.main.list("reposdir") {
		for _, file := range disk.Glob(folder + "/*.repo") {
			sections, err := readSections(disk, file)
			if err != nil {
				return nil, err
			}
			for _, s := range sections {
				if !slices.ContainsFunc(all, func(earlier section) bool { return earlier.id == s.id }) {
					all = append(all, s)
				}
			}
		}
	}
	for _, option := range o.Given {
		if err := r.override(all, option); err != nil {
			return nil, err
		}
	}
	r.enabled = slices.DeleteFunc(all, func(s section) bool { return !s.on("enabled", true) })
	return r, nil
}

func (r *repositories) override(all []section, option getopt.Option) error {
	set := func(patterns, key, value string) (found bool) {
		for _, s := range all {
			if matchAny(strings.Split(patterns, ","), s.id) {
				s.values[key], found = value, true
			}
		}
		return found
	}
	switch option.Name {
	case "enablerepo", "disablerepo":
		found := set(option.Value, "enabled", strconv.FormatBool(option.Name == "enablerepo"))
		// Only a pattern may match nothing.
		if !found && !strings.ContainsAny(option.Value, "*?[,") {
			return fmt.Errorf("getting repository data for %s, repository not found", option.Value)
		}
	case "x":
		r.main.values["exclude"] += " " + option.Value
	case "setopt":
		key, value, _ := strings.Cut(option.Value, "=")
		if dot := strings.LastIndex(key, "."); dot >= 0 {
			set(key[:dot], key[dot+1:], value)
		} else {
			r.main.values[key] = value
		}
	}
	return nil
}

// available lists what the enabled repositories offer and no exclude hides, oldest first.
func (r *repositories) available(process *proc.Process, mirror *Mirror, o *getopt.Options) ([]*Package, error) {
	unexcluded := strings.Split(strings.Join(o.Values("disableexcludes"), ","), ",")
	excludes := func(s section, p *Package) bool {
		return !slices.Contains(unexcluded, "all") && !slices.Contains(unexcluded, s.id) && p.matches(s.list("exclude")...)
	}
	var packages []*Package
	for _, repo := range r.enabled {
		offered, found := r.index(process.FS, mirror, repo)
		if !found {
			if err := repo.unavailable(repo.urls(), process.Stderr); err != nil {
				return nil, err
			}
		}
		for _, p := range offered {
			if only := repo.list("includepkgs"); excludes(r.main, p) || excludes(repo, p) || (len(only) > 0 && !p.matches(only...)) {
				continue
			}
			if !slices.ContainsFunc(packages, func(other *Package) bool { return other.Name == p.Name && other.compare(p) == 0 }) {
				packages, r.origin[p] = append(packages, p), repo
			}
		}
	}
	slices.SortStableFunc(packages, func(a, b *Package) int {
		if a.Name != b.Name {
			return cmp.Compare(a.Name, b.Name)
		}
		return a.compare(b)
	})
	return packages, nil
}

// unavailable complains of each address, and fails unless the repository may be skipped.
func (s section) unavailable(urls []string, stderr io.Writer) error {
	if len(urls) == 0 {
		return fmt.Errorf("Cannot find a valid baseurl for repo: %s", s.id) //nolint:staticcheck // yum's words
	}
	var failures []string
	for _, url := range urls {
		failure := canonical(url) + "/repodata/repomd.xml: [Errno 14] HTTP Error 404 - Not Found"
		fmt.Fprintf(stderr, "%s\nTrying other mirror.\n", failure)
		failures = append(failures, failure)
	}
	if s.on("skip_if_unavailable", false) {
		return nil
	}
	fmt.Fprintf(stderr, "\n\n One of the configured repositories failed (%s),\n and yum doesn't have enough cached data to continue.\n\n", cmp.Or(s.values["name"], s.id))
	return fmt.Errorf("failure: repodata/repomd.xml from %s: [Errno 256] No more mirrors to try.\n%s", s.id, strings.Join(failures, "\n"))
}

// checkSignature fails if a package's repository wants a key that the host lacks.
func (r *repositories) checkSignature(disk *vfs.FS, p *Package) error {
	repo, fetched := r.origin[p] // a local file is not checked
	if !fetched || !repo.on("gpgcheck", r.main.on("gpgcheck", false)) {
		return nil
	}
	if len(repo.list("gpgkey")) == 0 {
		return fmt.Errorf("public key for %s.rpm is not installed", p)
	}
	for _, key := range repo.list("gpgkey") {
		if file, local := strings.CutPrefix(urlVariables.Replace(key), "file://"); local && !disk.Exists(file) {
			return fmt.Errorf(`GPG key retrieval failed: [Errno 14] curl#37 - "Couldn't open file %s"`, file)
		}
	}
	return nil
}
