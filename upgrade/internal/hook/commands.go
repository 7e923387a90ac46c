package hook

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/release"
)

// Removed is a place where a hook runs a command that a release no longer has.
type Removed struct {
	Line             int
	Command, Instead string
}

const (
	// client is oc by name, by path, or as one of openshift-ansible's variables.
	client = `(?:(?:^|[^\w.$-])oc|client_binary\s*\}\}|\$\{?(?:oc|OC)\}?)["']?`
	// word may hold templates, which have spaces in them.
	word = `(?:\{\{.*?\}\}|[^\s;|&])+`
	// options stand between a program and its command. All but one have a value, which may be the next word.
	options = `(?:\s+(?:(?:-n|-[\w-]+(?:=|\s+))` + word + `|--insecure-skip-tls-verify))*\s+`
	end     = `(?:$|[\s"';|&)])`
)

var removedCommands = []struct {
	by               *release.Release
	pattern          *regexp.Regexp
	command, instead string
}{
	{release.V311, regexp.MustCompile(client + options + `deploy` + end), "oc deploy", "oc rollout"},
	{release.V311, regexp.MustCompile(client + options + `env` + end), "oc env", "oc set env"},
	{release.V311, regexp.MustCompile(client + options + `volumes?` + end), "oc volume", "oc set volume"},
	{release.V311, regexp.MustCompile(`\b(?:openshift|origin)` + options + `start` + options + `node` + end), "openshift start node", "openshift-node-config, or the node's unit"},
}

var (
	comment  = regexp.MustCompile(`(?:^|\s)#.*`)
	taskName = regexp.MustCompile(`^[\s-]*name:`)
)

// RemovedBy lists the commands in the file that a release, or one before it, has removed. It does not see
// into the files that this one includes, nor into one that is encrypted.
func (f *File) RemovedBy(r *release.Release) []Removed {
	var found []Removed
	lines := strings.Split(string(f.Content), "\n")
	for i := 0; i < len(lines); i++ {
		first, text := i, comment.ReplaceAllString(lines[i], "")
		for strings.HasSuffix(text, `\`) && i+1 < len(lines) {
			i++
			text = strings.TrimSuffix(text, `\`) + comment.ReplaceAllString(lines[i], "")
		}
		if f.IsTasks() && taskName.MatchString(text) {
			continue
		}
		for _, removed := range removedCommands {
			if !removed.by.After(r) && removed.pattern.MatchString(text) {
				found = append(found, Removed{first + 1, removed.command, removed.instead})
			}
		}
	}
	return found
}
