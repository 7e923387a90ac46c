package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/jinja"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

// dialect is the kind of place that a variable is set in.
type dialect int

const (
	inVarsSection dialect = iota
	onHostLine
	inYAML
)

// spell writes an assignment whose value is read as text would be by itself.
func (d dialect) spell(name, text string) string {
	switch {
	case d == inYAML:
		return name + ": " + text
	case d == onHostLine && strings.ContainsAny(text, " \t'\"#\\"):
		text = shellwords.Quote(text)
	}
	return name + "=" + text
}

// valueCheck looks for the ways in which Ansible misreads one INI value.
type valueCheck struct {
	*loader
	*variable
	*parsedValue
	dialect
}

// checkValue notes the first thing that is wrong with a value; the rest are mostly its symptoms.
func (l *loader) checkValue(v *variable, parsed *parsedValue, where dialect) {
	if !isName(v.name) || len(l.misreads) > maxMisreads {
		return
	}
	c := valueCheck{l, v, parsed, where}
	if parsed.syntax == nil {
		_ = c.cutNumber() || c.trailingComma() || c.missingComma() || c.repeatedKey() || c.quotedCollection() || l.checkData(v, where)
		return
	}
	_ = c.typography() || c.keptComment() || c.runTogether() || c.brokenCollection() || c.strayQuote() || c.trailingComma() || l.checkData(v, where)
}

func (c valueCheck) report(harms use, check, problem, advice, text string) bool {
	fix := advice + "."
	if text != "" {
		fix = corrected(advice, c.name, c.spell(c.name, text))
	}
	c.noteValue(c.variable, harms, check, c.name+" "+problem, fix)
	return true
}

func (c valueCheck) typography() bool {
	plain := strings.TrimSpace(plainText(c.raw))
	if plain == c.raw {
		return false
	}
	if at := strings.IndexFunc(c.raw, isInvisible); at >= 0 {
		return c.report(useAny, checkInvisible, fmt.Sprintf("holds the invisible character %U, which Ansible keeps as part of plain text", []rune(c.raw[at:])[0]), "Retype it", plain)
	}
	// An apostrophe or a quotation inside a sentence is meant.
	if _, err := pyvalue.InspectLiteral(plain, true); err != nil && !startsCollection(plain) && !jinja.IsTemplate(plain) {
		return false
	}
	return c.report(useAny, checkQuotes, "has typographic quotes, so Ansible takes all of it, quotes included, as text", "Use plain quotes", plain)
}

var (
	commentStart   = regexp.MustCompile(`[ \t]#|[ \t];(?:\s|$)|^#\s`)
	nextAssignment = regexp.MustCompile(`[ \t,;]((?:openshift|ansible|osm|osn|oreg|os|etcd)_\w+)[ \t]*=`)
)

func (c valueCheck) keptComment() bool {
	if !strings.ContainsAny(c.raw, "#;") || strings.Contains(c.raw, "{#") {
		return false
	}
	at := commentStart.FindStringIndex(withoutQuoted(c.raw))
	// Only a :vars line keeps a comment; on a host line it was quoted on purpose.
	if at == nil || c.dialect != inVarsSection {
		return false
	}
	c.noteValue(c.variable, useAny, checkKeptComment, c.name+" keeps the comment after it as part of its value",
		corrected("Move the comment to a line of its own", c.name, c.spell(c.name, strings.TrimSpace(c.raw[:at[0]]))))
	return true
}

func (c valueCheck) runTogether() bool {
	if strings.HasPrefix(c.raw, "=") && !looksSecret(c.name) {
		return c.report(useAny, checkRunTogether, "has a doubled =, so its value starts with one", "Remove one", strings.TrimSpace(c.raw[1:]))
	}
	if !strings.Contains(c.raw, "=") || jinja.IsTemplate(c.raw) {
		return false
	}
	match := nextAssignment.FindStringSubmatch(withoutQuoted(c.raw))
	if match == nil {
		return false
	}
	v, lost := c.variable, c.needsAny(match[1])
	fix := fmt.Sprintf("Start a new line before %s=", match[1])
	if c.dialect == onHostLine {
		fix = fmt.Sprintf("Put only a space, outside any quotes, before %s=", match[1])
	}
	c.note(checkRunTogether, v.at, fmt.Sprintf("%s takes the assignment of %s after it as part of its value", v.name, match[1]),
		fix, func() bool { return v.usedAs(useAny) || lost() })
	return true
}

func startsCollection(text string) bool {
	return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") && !jinja.IsTemplate(text[:min(len(text), 2)])
}

var bareList = regexp.MustCompile(`^\[[\w\s,./=*-]*\]$`)

func (c valueCheck) brokenCollection() bool {
	// A template may still become a list once it is expanded, and a password may start with anything.
	if !startsCollection(c.raw) || jinja.IsTemplate(withoutQuoted(c.raw)) {
		return false
	}
	bare := bareList.MatchString(c.raw) && !looksSecret(c.name)
	if !bare && !strings.ContainsAny(c.raw, `'"`) && !strings.Contains(c.raw, ": ") && c.raw != "[" && c.raw != "{" && !strings.Contains(c.raw, "true]") {
		return false
	}
	literal, err := pyvalue.InspectLiteral(c.raw, true)
	if err == nil {
		// Ansible converts the result of a template, JSON's words included.
		return !jinja.IsTemplate(c.raw) && c.report(useUnconverted, checkStaysText, "holds JSON's true, false or null, so Ansible reads it as text, not as a "+literal.Value.Kind().String(),
			"Write True, False and None", literal.Value.Repr())
	}
	syntax, ok := errors.AsType[*pyvalue.SyntaxError](err)
	if !ok {
		syntax = c.syntax
	}
	problem := fmt.Sprintf("is read as text, not as a list or dict: at character %d of the value, %s", min(syntax.Offset+1, len(c.raw)), syntax.Reason)
	return c.report(useAny, checkStaysText, problem, "Make it a Python literal", repairCollection(c.raw))
}

func (c valueCheck) strayQuote() bool {
	if !strings.ContainsAny(c.raw, `'"`) || looksSecret(c.name) && !strings.ContainsAny(c.raw[:1], `'"`) {
		return false
	}
	for _, quote := range []string{`"`, `'`} {
		opens, closes := strings.HasPrefix(c.raw, quote), strings.HasSuffix(c.raw, quote)
		inner := strings.Trim(c.raw, `'"`)
		switch {
		case opens && closes && startsCollection(inner):
			return c.report(useAny, checkStaysText, "is in quotes that end early, so Ansible reads it as text", "Remove the outer quotes", repairCollection(inner))
		case inner != "" && c.raw == quote+quote+inner+quote+quote:
			return c.report(useAny, checkQuotes, "has doubled quotes, which Ansible keeps as part of the value", "Use one pair", pyvalue.NewString(inner).Repr())
		case (opens || closes) && strings.Count(c.raw, quote)%2 == 1:
			return c.report(useAny, checkQuotes, "has a quote without its partner, so Ansible keeps it as part of the value", "Pair the quotes", pyvalue.NewString(inner).Repr())
		}
	}
	return false
}

// cutNumber finds 1234#abc, which Python reads as 1234 and a comment.
func (c valueCheck) cutNumber() bool {
	if c.Comment == 0 || !c.value.IsNumber() || c.Comment != len(c.value.Written()) || strings.HasPrefix(c.raw[c.Comment:], "# ") {
		return false
	}
	return c.report(useAny, checkCutValue, "is cut at its #, which Ansible takes for the start of a comment", "Put the value in quotes", pyvalue.NewString(c.raw).Repr())
}

func (c valueCheck) trailingComma() bool {
	text := c.raw
	if c.Comment > 0 {
		text = strings.TrimSpace(text[:c.Comment])
	}
	text, found := strings.CutSuffix(text, ",")
	switch {
	case !found:
		return false
	case c.value.Kind() == pyvalue.Tuple && c.value.Len() == 1:
		return c.report(useAny, checkComma, "ends with a comma, so Ansible wraps the value in a tuple", "Remove the comma", text)
	case c.syntax != nil && !strings.Contains(text, ",") && !looksSecret(c.name):
		return c.report(useAny, checkComma, "ends with a comma, which Ansible keeps as part of the value", "Remove the comma", text)
	}
	return false
}

func (c valueCheck) missingComma() bool {
	if len(c.Joined) == 0 {
		return false
	}
	if c.value.Kind() == pyvalue.String {
		// ""a"" and 'it''s' lose quotes, and "a" "b" loses its space.
		return c.report(useAny, checkQuotes, "is several quoted strings, which Ansible joins with nothing between them", "Write one string", "")
	}
	var mended strings.Builder
	copied := 0
	for _, at := range c.Joined {
		mended.WriteString(strings.TrimRight(c.raw[copied:at], " \t") + ", ")
		copied = at
	}
	return c.report(useAny, checkComma, "lacks a comma between two strings, so Ansible joins them into one", "Add the comma", mended.String()+c.raw[copied:])
}

func (c valueCheck) repeatedKey() bool {
	if len(c.RepeatedKeys) == 0 {
		return false
	}
	key := "a key"
	if !looksSecret(c.name) {
		key = "the key " + shownName(c.RepeatedKeys[0].String())
	}
	return c.report(useAny, checkSetTwice, fmt.Sprintf("sets %s twice in one dict, and Ansible keeps only the last value", key),
		"Keep one, or split the dict in two. Ansible reads", c.value.Repr())
}

func (c valueCheck) quotedCollection() bool {
	if c.value.Kind() != pyvalue.String {
		return false
	}
	text := c.value.String()
	// Upstream's variables that end in _json are meant to be text, and a template is converted in the end.
	if !startsCollection(text) || jinja.IsTemplate(text) || strings.HasSuffix(c.name, "_json") {
		return false
	}
	literal, err := pyvalue.InspectLiteral(text, true)
	if err != nil {
		return false
	}
	return c.report(useUnconverted, checkStaysText, "is in quotes, so Ansible reads it as text, not as a "+literal.Value.Kind().String(), "Remove the outer quotes", literal.Value.Repr())
}
