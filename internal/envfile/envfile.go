// Package envfile reads and edits the KEY=value files of systemd's EnvironmentFile. After the
// upgrade a shell reads some of them, and a shell takes spaces, $ and ; for code.
package envfile

import (
	"regexp"
	"slices"
	"strings"
)

// File keeps every line, comments included.
type File struct{ lines []line }

type line struct{ text, key, value string }

var (
	assignment = regexp.MustCompile(`(?s)^[ \t]*([A-Za-z_][A-Za-z0-9_]*)[ \t]*=[ \t]*(.*)$`)
	plain      = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./*-]*$`)
	escaper    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// Parse accepts any content; like systemd, it passes over lines that assign nothing.
func Parse(content []byte) *File {
	f := &File{}
	var pending string
	for text := range strings.Lines(string(content)) {
		text = pending + text
		if trailing := len(text) - 1 - len(strings.TrimRight(strings.TrimSuffix(text, "\n"), `\`)); trailing%2 == 1 && assignment.MatchString(text) {
			pending = text
			continue
		}
		pending = ""
		f.lines = append(f.lines, parseLine(strings.TrimSuffix(text, "\n")))
	}
	if pending != "" {
		f.lines = append(f.lines, parseLine(strings.TrimRight(pending, "\\\n")))
	}
	return f
}

func parseLine(text string) line {
	match := assignment.FindStringSubmatch(text)
	if match == nil {
		return line{text: text}
	}
	raw := strings.TrimRight(match[2], " \t\r")
	quoted := len(raw) >= 2 && raw[0] == raw[len(raw)-1] && (raw[0] == '"' || raw[0] == '\'')
	if quoted && raw[0] == '\'' {
		return line{text, match[1], raw[1 : len(raw)-1]}
	}
	if quoted {
		raw = raw[1 : len(raw)-1]
	}
	var value strings.Builder
	for i := 0; i < len(raw); i++ {
		if raw[i] == '\\' && i+1 < len(raw) {
			if i++; raw[i] == '\n' {
				continue
			}
		}
		value.WriteByte(raw[i])
	}
	return line{text, match[1], value.String()}
}

// Get returns the last value of a key.
func (f *File) Get(key string) string {
	for _, l := range slices.Backward(f.lines) {
		if l.key == key {
			return l.value
		}
	}
	return ""
}

// Keys lists each key once, in the file's order.
func (f *File) Keys() []string {
	var keys []string
	for _, l := range f.lines {
		if l.key != "" && !slices.Contains(keys, l.key) {
			keys = append(keys, l.key)
		}
	}
	return keys
}

// Set replaces every assignment of a key, or adds one, quoted so that systemd and a shell agree.
func (f *File) Set(key, value string) {
	assigned := assign(key, value)
	if !slices.Contains(f.Keys(), key) {
		f.lines = append(f.lines, assigned)
	}
	for i, l := range f.lines {
		if l.key == key {
			f.lines[i] = assigned
		}
	}
}

func assign(key, value string) line {
	if plain.MatchString(value) {
		return line{key + "=" + value, key, value}
	}
	return line{key + `="` + escaper.Replace(value) + `"`, key, value}
}

// Bytes is the file's content.
func (f *File) Bytes() []byte {
	var out []byte
	for _, l := range f.lines {
		out = append(append(out, l.text...), '\n')
	}
	return out
}
