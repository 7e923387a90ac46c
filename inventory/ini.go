package inventory

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/shellwords"
	"github.com/okdup/okdup/inventory/internal/vault"
)

// maxSyntaxErrors stops the reading of a file that is plainly not an inventory.
const maxSyntaxErrors = 10

const maxLine = 1 << 20

// groupPriority ranks groups of equal depth. It is a setting of the group, not a variable.
const groupPriority = "ansible_group_priority"

var (
	sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
	yamlLine    = regexp.MustCompile(`^([A-Za-z_]\w*)\s*:\s+(\S.*)$`)
)

// iniReader reads the inventory's dialect of INI, line by line.
type iniReader struct {
	*fileReader
	// kind is the section's: "hosts", "children" or "vars". After a broken header it is empty, and
	// the section is skipped.
	kind string
	// open is a :vars value that the next lines may have been meant to continue.
	open *continuation
	// scratch holds the last host line.
	scratch lineParser
}

func (l *loader) readINI(path, text string) error {
	r, firstGroup := &iniReader{fileReader: l.newFileReader(path), kind: "hosts"}, len(l.groups)
	l.ini[path] = true
	var refused diag.Findings
	refuse := func(err error) bool {
		findings, _ := errors.AsType[diag.Findings](err)
		refused = append(refused, findings...)
		return len(refused) >= maxSyntaxErrors || len(findings) > 0 && findings[0].Check == checkLimit
	}
	for line := range strings.Lines(text) {
		r.at.Line++
		if refuse(r.withinLimits(line)) {
			return refused
		}
		for part := range pythonLines(line) {
			if refuse(r.line(strings.TrimSpace(part))) {
				return refused
			}
		}
	}
	if refuse(r.closeContinuation()); len(refused) > 0 {
		return refused.Sorted()
	}
	for _, g := range l.groups[firstGroup:] {
		g.early = !g.declared
	}
	return nil
}

func (r *iniReader) withinLimits(line string) error {
	switch {
	case len(line) > maxLine:
		return refusal(checkLimit, r.at, "the line is longer than 1 MiB", "Move so large a value to a file in group_vars.")
	case len(r.misreads) > maxMisreads:
		first := r.misreads[0]
		return refusal(checkLimit, Position{first.File, first.Line}, fmt.Sprintf("the inventory has more than %d mistakes, starting here: %s", maxMisreads, first.Message), first.Fix)
	}
	return nil
}

// otherLineBreaks are what Python ends a line at besides \n. They do not count towards line numbers, as in an editor.
var otherLineBreaks = []string{"\r", "\v", "\f", "\x1c", "\x1d", "\x1e", "\u0085", "\u2028", "\u2029"}

func pythonLines(line string) iter.Seq[string] {
	for _, lineBreak := range otherLineBreaks {
		line = strings.ReplaceAll(line, lineBreak, "\n")
	}
	return strings.Lines(line)
}

func (r *iniReader) line(line string) error {
	if line == "" || isComment(line) {
		return nil
	}
	if !utf8.ValidString(line) && !utf8.ValidString(r.withoutComment(line)) {
		// The lines under a header that is not read would each be a mistake too.
		if sectionLine.MatchString(line) {
			r.kind = ""
		}
		return notUTF8(checkSyntax, r.at)
	}
	if r.continues(line) {
		return nil
	}
	errOpen := r.closeContinuation()
	if err := r.content(line); errOpen == nil {
		return err
	}
	return errOpen
}

func isComment(line string) bool { return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") }

// withoutComment is the part of a line that Ansible reads. In :vars, a # starts a comment only after a Python literal.
func (r *iniReader) withoutComment(line string) string {
	if r.kind == "vars" && !sectionLine.MatchString(line) {
		name, raw, _ := strings.Cut(line, "=")
		if literal, err := pyvalue.InspectLiteral(raw, false); err == nil && literal.Comment > 0 {
			return name + "=" + raw[:literal.Comment]
		}
		return line
	}
	words, err := shellwords.Split(line, true)
	if err != nil {
		return line
	}
	var read []string
	for _, word := range words {
		read = append(read, word.Source)
	}
	return strings.Join(read, " ")
}

func (r *iniReader) content(line string) error {
	if line[0] == '[' {
		if match := sectionLine.FindStringSubmatch(line); match != nil {
			return r.section(match[1], match[2])
		}
		if err := r.brokenHeader(line); err != nil {
			r.kind = ""
			return err
		}
	}
	switch r.kind {
	case "hosts":
		return r.hostLine(line)
	case "vars":
		return r.variableLine(line)
	case "children":
		match := childLine.FindStringSubmatch(line)
		if match == nil {
			return r.syntaxError(fmt.Sprintf("a line of [%s:children] must be one group's name", r.current.name), "Put each name on a line of its own, and start a comment with #.")
		}
		r.links = append(r.links, link{parent: r.current, child: r.group(match[1], r.at), at: r.at})
		return r.spend(1, r.at)
	}
	return nil
}

func (r *iniReader) section(name, kind string) error {
	r.current, r.kind = r.group(name, r.at), kind
	switch kind {
	case "", "hosts":
		r.kind, r.current.declared = "hosts", true
	case "children":
		r.current.declared = true
	case "vars":
	default:
		r.kind = ""
		fix := "Use :vars, :children or no suffix."
		if meant := closest(kind, []string{"vars", "children", "hosts"}); meant != "" {
			fix = fmt.Sprintf("Write [%s:%s]", name, meant)
		}
		return r.syntaxError(fmt.Sprintf("the section [%s:%s] has an unknown type", name, kind), fix)
	}
	return r.spend(0, r.at)
}

var nearlyHeader = regexp.MustCompile(`^\[([\w\s\p{Z}.-]{1,80}(?::[\s\p{Z}]*[A-Za-z]{4,8}[\s\p{Z}]*)?)(?:\][\s\p{Z}]*;.*|\]?)$`)

func (r *iniReader) brokenHeader(line string) error {
	if match := nearlyHeader.FindStringSubmatch(line); match != nil {
		name, kind, found := strings.Cut(match[1], ":")
		header := strings.Join(strings.Fields(name), "_")
		if found {
			header += ":" + strings.TrimSpace(kind)
		}
		return r.syntaxError("the section header is malformed: it needs both brackets, no spaces, and # before a comment", fmt.Sprintf("Write [%s]", header))
	}
	if strings.HasSuffix(line, "]") {
		return r.syntaxError("the line is in brackets but is not a valid section header", "Write [name], [name:vars] or [name:children], with no spaces.")
	}
	return nil
}

func (r *iniReader) variableLine(line string) error {
	name, raw, found := strings.Cut(line, "=")
	if !found && vault.Is(line) {
		// The digits on the next lines would each be a mistake too.
		r.kind = ""
		return r.syntaxError("an encrypted value cannot be in an INI file", moveVault)
	} else if !found {
		fix := "Write name=value, or start the line with # if it is a comment."
		if match := yamlLine.FindStringSubmatch(line); match != nil {
			fix = corrected("Use = in place of the colon", match[1], match[1]+"="+match[2])
		}
		return r.syntaxError(fmt.Sprintf("a line of [%s:vars] must be name=value, and this one has no =", r.current.name), fix)
	}
	v, parsed := &variable{}, &parsedValue{}
	if err := r.parseVariable(v, strings.TrimSpace(name), strings.TrimSpace(raw), parsed); err != nil {
		return err
	}
	r.open = openValue(v, parsed, len(r.misreads))
	r.checkName(v, line)
	r.checkValue(v, parsed, inVarsSection)
	return r.assignToGroup(r.current, v)
}

// parsedValue is how Python read an INI value: as a literal, or, if syntax is set, as plain text.
type parsedValue struct {
	pyvalue.Literal
	syntax *pyvalue.SyntaxError
}

// parse sets the value from the raw text, and tells in parsed how it was read.
func (v *variable) parse(parsed *parsedValue) (err error) {
	parsed.Literal, err = pyvalue.InspectLiteral(v.raw, false)
	if syntax, isText := errors.AsType[*pyvalue.SyntaxError](err); isText {
		v.value, parsed.syntax = pyvalue.NewString(v.raw), syntax
		return nil
	}
	v.value = parsed.Value
	return err
}

func (r *iniReader) parseVariable(v *variable, name, raw string, parsed *parsedValue) error {
	v.name, v.raw, v.at = name, raw, r.at
	switch err := v.parse(parsed); {
	case err == nil:
		return nil
	case errors.Is(err, pyvalue.ErrTooDeep):
		return refusal(checkLimit, r.at, fmt.Sprintf("in %s, %v", shownName(name), err), "Flatten the value.")
	default:
		return r.syntaxError(fmt.Sprintf("in %s, %v", shownName(name), err), "Use a string as the key, or remove a doubled brace.")
	}
}

// checkDeclared refuses the groups that, in the file that first names them, have only a :vars header or a line of :children.
func (l *loader) checkDeclared() error {
	var declared []string
	for _, g := range l.groups {
		if g.declared {
			declared = append(declared, g.name)
		}
	}
	var refused diag.Findings
	firstLinks := map[Position]link{}
	for _, k := range l.links {
		firstLinks[k.at] = k
	}
	for _, g := range l.groups {
		if !g.early || len(refused) >= maxSyntaxErrors {
			continue
		}
		who, fix := "no section", fmt.Sprintf("Add a section [%s], even an empty one, or remove this.", shownName(g.name))
		if g.declared {
			who, fix = "only a later file", fmt.Sprintf("Add an empty section [%s] to this file, or rename the files so that this one comes later.", shownName(g.name))
		} else if meant := closest(g.name, declared); meant != "" {
			fix = fmt.Sprintf("Did you mean %s? %s", meant, fix)
		}
		message := fmt.Sprintf("[%s:vars] is for a group that %s declares", g.name, who)
		if k, ok := firstLinks[g.at]; ok {
			message = fmt.Sprintf("[%s:children] names the group %s, which %s declares", k.parent.name, shownName(g.name), who)
		}
		refused = append(refused, finding(checkSyntax, diag.Error, g.at, message, fix))
	}
	return refused.Err()
}
