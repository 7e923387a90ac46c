// Package envfile reads and edits the KEY=value files of systemd's EnvironmentFile. After the
// upgrade a shell reads some of them, and a shell takes spaces, $ and ; for code.
package envfile

import (
	"regexp"
	"slices"
	"strings"
)

// File keeps every byte, comments included.
type File struct{ statements []statement }

var (
	plain   = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./*-]*$`)
	escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// Parse accepts any content; like systemd 219, it passes over lines that assign nothing.
func Parse(content []byte) *File {
	// systemd reads no further than a NUL.
	text, _, _ := strings.Cut(string(content), "\x00")
	f := &File{}
	for s := (scanner{text: text}); s.more(); {
		f.statements = append(f.statements, s.statement())
	}
	if unread := content[len(text):]; len(unread) > 0 {
		f.statements = append(f.statements, statement{text: string(unread), open: true})
	}
	return f
}

// Get returns the last value of a key.
func (f *File) Get(key string) string {
	for _, s := range slices.Backward(f.statements) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// Keys lists each key once, in the file's order.
func (f *File) Keys() []string {
	var keys []string
	seen := map[string]bool{"": true}
	for _, s := range f.statements {
		if !seen[s.key] {
			seen[s.key] = true
			keys = append(keys, s.key)
		}
	}
	return keys
}

// Set replaces every assignment of a key, or adds one, quoted so that systemd and a shell agree.
func (f *File) Set(key, value string) {
	assigned := statement{text: key + "=" + quote(value) + "\n", key: key, value: value}
	found := false
	for i, s := range f.statements {
		if s.key == key {
			f.statements[i], found = assigned, true
		}
	}
	if found {
		return
	}
	at := slices.IndexFunc(f.statements, func(s statement) bool { return s.open })
	if at < 0 {
		at = len(f.statements)
	}
	if at > 0 && !strings.HasSuffix(f.statements[at-1].text, "\n") {
		f.statements[at-1].text += "\n"
	}
	f.statements = slices.Insert(f.statements, at, assigned)
}

func quote(value string) string {
	if plain.MatchString(value) {
		return value
	}
	return `"` + escaper.Replace(value) + `"`
}

// Bytes is the file's content.
func (f *File) Bytes() []byte {
	var out []byte
	for _, s := range f.statements {
		out = append(out, s.text...)
	}
	return out
}
