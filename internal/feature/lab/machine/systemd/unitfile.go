package systemd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const adminDir = "/etc/systemd/system"

var unitDirs = []string{adminDir, "/run/systemd/system", "/usr/lib/systemd/system"}

// Load states.
const (
	loaded   = "loaded"
	notFound = "not-found"
	masked   = "masked"
	invalid  = "error"
)

// config is a unit's files as they were when systemd last read them.
type config struct {
	load     string
	files    []source            // the unit file, then its drop-ins
	settings map[string][]string // by "Section.Key"
	// A transient unit has no files. bySSH says that an SSH session asked for it.
	transient, bySSH bool
}

type source struct{ path, text string }

func fullName(name string) string {
	if slices.Contains([]string{".service", ".target", ".socket", ".timer", ".mount", ".path"}, path.Ext(name)) {
		return name
	}
	return name + ".service"
}

func readConfig(disk *vfs.FS, name string) *config {
	c := &config{load: notFound, settings: map[string][]string{}}
	for _, dir := range unitDirs {
		if data, err := disk.ReadFile(dir + "/" + name); err == nil {
			c.load, c.files = loaded, []source{{dir + "/" + name, string(data)}}
			break
		}
	}
	if c.load == notFound {
		return c
	}
	if c.files[0].text == "" { // empty, or a link to /dev/null
		c.load = masked
		return c
	}
	dropIns := map[string]string{}
	for _, dir := range slices.Backward(unitDirs) {
		for _, file := range disk.Glob(dir + "/" + name + ".d/*.conf") {
			dropIns[path.Base(file)] = file
		}
		for suffix, key := range map[string]string{".wants/*": "Unit.Wants", ".requires/*": "Unit.Requires"} {
			for _, link := range disk.Glob(dir + "/" + name + suffix) {
				c.settings[key] = append(c.settings[key], path.Base(link))
			}
		}
	}
	for _, base := range slices.Sorted(maps.Keys(dropIns)) {
		if data, err := disk.ReadFile(dropIns[base]); err == nil {
			c.files = append(c.files, source{dropIns[base], string(data)})
		}
	}
	for _, file := range c.files {
		c.parse(file.text)
	}
	if starts := len(c.settings["Service.ExecStart"]); path.Ext(name) == ".service" && starts != 1 && c.get("Service.Type") != "oneshot" {
		c.load = invalid
	}
	return c
}

func (c *config) parse(text string) {
	section := ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(line)
		key, value, assignment := strings.Cut(line, "=")
		key, value = section+"."+strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section = strings.Trim(line, "[]")
		case !assignment:
		case value == "" && section != "Unit":
			delete(c.settings, key)
		case strings.HasPrefix(key, "Service.Exec") && !strings.HasPrefix(strings.TrimLeft(value, `-@"'`), "/"):
			// systemd ignores a command whose path is not absolute.
		default:
			c.settings[key] = append(c.settings[key], value)
		}
	}
}

func (c *config) get(key string) string {
	if values := c.settings[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (c *config) list(keys ...string) []string {
	var names []string
	for _, key := range keys {
		names = append(names, strings.Fields(strings.Join(c.settings[key], " "))...)
	}
	return names
}

func (c *config) enabled(key string) bool {
	return slices.Contains([]string{"1", "yes", "true", "on"}, strings.ToLower(c.get(key)))
}

func (c *config) duration(fallback time.Duration, keys ...string) time.Duration {
	for _, key := range keys {
		text := strings.NewReplacer(" ", "", "min", "m", "sec", "s").Replace(c.get(key))
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if d, err := time.ParseDuration(text); err == nil {
			return d
		}
	}
	return fallback
}

func (c *config) kind() string { return cmp.Or(c.get("Service.Type"), "simple") }

// environment gathers Environment= and then each EnvironmentFile=, which is read anew at every start.
func (c *config) environment(disk *vfs.FS) ([]string, error) {
	var env []string
	for _, line := range c.settings["Service.Environment"] {
		env = append(env, splitWords(line)...)
	}
	for _, file := range c.settings["Service.EnvironmentFile"] {
		file, optional := strings.CutPrefix(file, "-")
		data, err := disk.ReadFile(file)
		if err != nil && !optional {
			return nil, fmt.Errorf("cannot load environment file %s: %w", file, errors.Unwrap(err))
		}
		env = append(env, parseEnvironment(string(data))...)
	}
	return env, nil
}

// parseEnvironment reads an EnvironmentFile. Unlike a shell it expands
// nothing, and an unquoted value runs to the end of its line.
func parseEnvironment(text string) []string {
	var env []string
	for text != "" {
		text = strings.TrimLeft(text, " \t\r\n")
		line, rest, _ := strings.Cut(text, "\n")
		name, _, assignment := strings.Cut(line, "=")
		if !assignment || line[0] == '#' || line[0] == ';' {
			text = rest
			continue
		}
		var value string
		value, text = environmentValue(text[len(name)+1:])
		if name = strings.TrimSpace(name); name != "" && !strings.ContainsAny(name, " \t") {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func environmentValue(text string) (value, rest string) {
	var out []byte
	var quote byte
	bare, kept := false, 0 // kept is the length without trailing blanks
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\n' {
				out = append(out, text[i])
				kept = len(out)
			}
			bare = quote == 0
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			out = append(out, c)
			kept = len(out)
		case c == '\n':
			return string(out[:kept]), text[i+1:]
		case !bare && (c == '"' || c == '\''):
			quote = c
		case c == ' ' || c == '\t' || c == '\r':
			if bare {
				out = append(out, c)
			}
		default:
			out = append(out, c)
			bare, kept = true, len(out)
		}
	}
	return string(out[:kept]), ""
}

// splitWords splits at blanks outside quotes.
func splitWords(text string) []string {
	var words []string
	var word []byte
	var quote byte
	begun := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word, begun = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, begun = c, true
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if begun {
				words = append(words, string(word))
			}
			word, begun = nil, false
		default:
			word, begun = append(word, c), true
		}
	}
	if begun {
		words = append(words, string(word))
	}
	return words
}

var variableInWord = regexp.MustCompile(`\$\$|\$\{[^}]*\}`)

// commandLine expands an Exec line: a word $NAME splits into words, and ${NAME} stays within its word.
func commandLine(line string, env []string) (args []string, mayFail bool) {
	values := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	line, mayFail = strings.CutPrefix(line, "-")
	for _, word := range splitWords(line) {
		if len(word) > 1 && word[0] == '$' && word[1] != '{' && word[1] != '$' {
			args = append(args, splitWords(values[word[1:]])...)
			continue
		}
		args = append(args, variableInWord.ReplaceAllStringFunc(word, func(reference string) string {
			if reference == "$$" {
				return "$"
			}
			return values[reference[2:len(reference)-1]]
		}))
	}
	return args, mayFail
}
