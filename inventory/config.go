package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/ini.v1"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/shellwords"
	"github.com/okdup/okdup/inventory/internal/userpath"
)

// config is what ansible.cfg and the ANSIBLE_* variables say.
type config struct {
	inventories []string
	// ignoredEndings and ignoredPatterns are for the names in an inventory folder.
	ignoredEndings  []string
	ignoredPatterns []*regexp.Regexp
	vaultIDs        []VaultID
	forks           int
	mergeDicts      bool
	connection      Connection
}

// findConfig returns the first ansible.cfg in Ansible's order of search, or "".
func (l *loader) findConfig() string {
	named := userpath.Expand(os.Getenv("ANSIBLE_CONFIG"))
	if isDir(named) {
		named = filepath.Join(named, "ansible.cfg")
	}
	const local = "ansible.cfg"
	for _, path := range []string{named, local, userpath.ExpandHome("~/.ansible.cfg"), "/etc/ansible/ansible.cfg"} {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		// Anyone could have put the file there, and its ssh_args can run programs.
		if here, err := os.Stat("."); path != named && path == local && (err != nil || here.Mode()&0o002 != 0) {
			l.note(checkIgnoredFile, Position{File: local}, "Ansible ignores this file, because anyone may write to its folder", "Run `chmod o-w .`, or name the file in ANSIBLE_CONFIG.", never)
			continue
		}
		return path
	}
	return ""
}

// configReader reads settings, and gathers what is wrong with them.
type configReader struct {
	path, text string
	file       *ini.File
	refused    diag.Findings
	// sections holds the section of each key that was looked up.
	sections map[string]string
}

func (l *loader) readConfig() (config, error) {
	r := &configReader{path: l.findConfig()}
	if r.path != "" {
		var err error
		if r.text, err = textfile.Read(r.path, maxFileSize); err != nil {
			return config{}, unreadable(r.path, err)
		}
	}
	c, err := r.read()
	l.checkConfigLayout(r)
	return c, err
}

func (r *configReader) read() (config, error) {
	if err := r.parse(); err != nil {
		return config{}, err
	}
	r.sections = map[string]string{}
	const defaults, escalation = "defaults", "privilege_escalation"
	c := config{
		inventories: cmp.Or(r.lookup("ANSIBLE_INVENTORY", "", ""), r.lookup("ANSIBLE_HOSTS", defaults, "inventory"), r.lookup("", defaults, "hostfile")).paths(),
		forks:       r.number(r.lookup("ANSIBLE_FORKS", defaults, "forks"), 1<<20),
		mergeDicts:  r.lookup("ANSIBLE_HASH_BEHAVIOUR", defaults, "hash_behaviour").text == "merge",
		connection: Connection{
			User:           r.lookup("ANSIBLE_REMOTE_USER", defaults, "remote_user").text,
			PrivateKeyFile: r.lookup("ANSIBLE_PRIVATE_KEY_FILE", defaults, "private_key_file").path(),
			Port:           r.number(r.lookup("ANSIBLE_REMOTE_PORT", defaults, "remote_port"), maxPort),
			Timeout:        time.Duration(r.number(r.lookup("ANSIBLE_TIMEOUT", defaults, "timeout"), maxTimeout)) * time.Second,
			Local:          r.lookup("ANSIBLE_TRANSPORT", defaults, "transport").text == "local",
			Become:         r.flag(r.lookup("ANSIBLE_BECOME", escalation, "become")) || r.flag(r.lookup("ANSIBLE_SUDO", defaults, "sudo")),
			BecomeMethod:   r.lookup("ANSIBLE_BECOME_METHOD", escalation, "become_method").text,
			BecomeUser:     cmp.Or(r.lookup("ANSIBLE_BECOME_USER", escalation, "become_user").text, r.lookup("ANSIBLE_SUDO_USER", defaults, "sudo_user").text),
		},
	}
	r.readSourceSettings(&c)
	args := r.lookup("ANSIBLE_SSH_ARGS", "ssh_connection", "ssh_args")
	var err error
	if c.connection.SSHArgs, err = splitArguments(args.text); err != nil {
		r.refuse(args, "cannot be split into arguments: "+err.Error(), "Close the quote.")
	}
	return c, r.refused.Err()
}

func (r *configReader) parse() (err error) {
	invalid := func(_, line string) bool { return !isComment(line) && !utf8.ValidString(withoutTrailingComments(line)) }
	if line := r.lastLine(invalid); line > 0 {
		return notUTF8(checkConfig, Position{r.path, line})
	}
	// These options make ini.v1 read as Python 2's ConfigParser does, which leaves quotes and # alone.
	r.file, err = ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true, AllowPythonMultilineValues: true,
	}, []byte(r.text))
	if err == nil {
		return nil
	}
	// ini.v1 gives no line number, and its errors quote the line, which may hold a secret.
	at := Position{File: r.path}
	if missing, ok := errors.AsType[ini.ErrDelimiterNotFound](err); ok {
		at.Line = r.lastLine(func(_, line string) bool { return line == strings.TrimSpace(missing.Line) })
	} else {
		at.Line = r.lastLine(func(_, line string) bool {
			return strings.HasPrefix(line, "[") && !strings.Contains(line, "]") || strings.HasPrefix(line, "=") || strings.HasPrefix(line, "[]")
		})
	}
	return refusal(checkConfig, at, "a line is neither a [section], a key = value nor a comment", "Correct the line, or start it with #.")
}

// lastLine is the number of the last line for which match holds, or 0.
func (r *configReader) lastLine(match func(section, line string) bool) (found int) {
	section, number := "", 0
	for line := range strings.Lines(r.text) {
		number++
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section, _, _ = strings.Cut(line[1:], "]")
		}
		if match(section, line) {
			found = number
		}
	}
	return found
}

// setting is one value from the environment or the file.
type setting struct {
	name, text string
	// at is zero for a value from the environment.
	at Position
}

var (
	configComment = regexp.MustCompile(`\s+[;#].*`)
	swallowedKey  = regexp.MustCompile(`\n\s*(?:[a-z_]+\s*[=:]|\[\w+\])`)
)

// withoutTrailingComments drops what follows " ;", as Ansible does, and " #", where Ansible fails on the value.
func withoutTrailingComments(text string) string {
	at := configComment.FindStringIndex(withoutQuoted(text))
	if at == nil {
		return text
	}
	return text[:at[0]] + configComment.ReplaceAllString(text[at[0]:], "")
}

func (r *configReader) lookup(environment, section, key string) setting {
	r.sections[key] = section
	if text := os.Getenv(environment); text != "" {
		return setting{name: environment, text: text}
	}
	if section == "" || !r.file.Section(section).HasKey(key) {
		return setting{}
	}
	line := r.lastLine(func(in, line string) bool {
		end := strings.IndexAny(line, "=:")
		return in == section && end > 0 && strings.EqualFold(strings.TrimSpace(line[:end]), key)
	})
	text := withoutTrailingComments(plainText(r.file.Section(section).Key(key).Value()))
	if text = strings.TrimSpace(text); !strings.Contains(unquote(text), text[:min(len(text), 1)]) {
		text = unquote(text)
	}
	s := setting{key, text, Position{r.path, line}}
	if swallowedKey.MatchString(text) {
		r.refuse(s, "takes the indented line after it as part of its value", "Remove the indentation.")
		return setting{}
	}
	if text == "" {
		return setting{}
	}
	return s
}

// path is the setting as a path. One from the file is relative to the file's folder.
func (s setting) path() string {
	path := userpath.Expand(s.text)
	if rest, ok := strings.CutPrefix(path, "{{CWD}}"); ok {
		return filepath.Clean("." + rest)
	}
	if path == "" || filepath.IsAbs(path) || s.at.File == "" {
		return path
	}
	return filepath.Join(filepath.Dir(s.at.File), path)
}

func (r *configReader) refuse(s setting, problem, fix string) {
	r.refused = append(r.refused, finding(checkConfig, diag.Error, s.at, s.name+" "+problem, fix))
}

func (r *configReader) number(s setting, most int) int {
	if s.text == "" {
		return 0
	}
	n, err := strconv.Atoi(s.text)
	if err != nil || n < 0 || n > most {
		r.refuse(s, fmt.Sprintf("must be a whole number up to %d", most), "Write digits only.")
	}
	return n
}

func (r *configReader) flag(s setting) bool {
	truth, ok := parseBool(pyvalue.NewString(s.text))
	if !ok && s.text != "" {
		r.refuse(s, "must be true or false", "Write True or False.")
	}
	return truth
}

func splitArguments(text string) (arguments []string, err error) {
	words, err := shellwords.Split(text, false)
	for _, word := range words {
		arguments = append(arguments, word.Text)
	}
	return arguments, err
}
