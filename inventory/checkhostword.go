package inventory

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

// checkHostWord notes what the shell-like splitting of a host line did to a value.
func (l *loader) checkHostWord(v *variable, word shellwords.Word) bool {
	if word.Cut == "" && word.Source == word.Text || !isName(v.name) {
		return false
	}
	if lost := assignedNames(word.Cut); word.Cut != "" && (len(lost) > 0 || len(word.Cut) > 1 && word.Cut[1] != ' ' && word.Cut[1] != '\t') {
		rest, _, _ := strings.Cut(word.Cut, " ")
		message, losesOthers := v.name+" is cut at its #, which ends a host line even inside a word", l.needsAny(lost...)
		if len(lost) > 0 {
			message += "; Ansible also drops " + shownName(strings.Join(lost, ","))
		}
		l.note(checkCutValue, v.at, message, corrected("Put the value in quotes", v.name, onHostLine.spell(v.name, quotedIfCut(v.raw+rest))),
			func() bool { return v.usedAs(useAny) || losesOthers() })
		return true
	}
	_, source, _ := strings.Cut(word.Source, "=")
	if !strings.ContainsAny(source, `'"`) && lostBackslash.MatchString(source) {
		l.noteValue(v, useAny, checkLostQuotes, v.name+" loses its backslash on a host line",
			corrected("Put the value in single quotes", v.name, fmt.Sprintf("%s='%s'", v.name, source)))
		return true
	}
	if len(source) > 2 && source[0] == source[len(source)-1] && (source[0] == '"' || source[0] == '\'') {
		source = source[1 : len(source)-1]
	}
	// Backslashes that leave a list or dict whole were put there to protect it.
	if source == v.raw || !startsCollection(source) || v.value.Depth() > 0 && strings.Contains(source, `\`) {
		return false
	}
	meant, err := pyvalue.InspectLiteral(source, true)
	if err != nil || meant.Value.Equal(v.value) {
		return false
	}
	l.noteValue(v, useAny, checkLostQuotes, fmt.Sprintf("%s loses its inner quotes on a host line, so Ansible does not read the %s that is written", v.name, meant.Value.Kind()),
		corrected("Put quotes of the other kind around all of it", v.name, onHostLine.spell(v.name, meant.Value.Repr())))
	return true
}

// lostBackslash matches one that escapes nothing, as in DOMAIN\user.
var lostBackslash = regexp.MustCompile(`(?:^|[^\\])\\\w`)

// quotedIfCut guards text such as 12#34, which Python would cut once more.
func quotedIfCut(text string) string {
	if _, err := pyvalue.ParseLiteral(text); err == nil {
		return pyvalue.NewString(text).Repr()
	}
	return text
}

var assignedName = regexp.MustCompile(`[\s\p{Z}]([A-Za-z_]\w*)=`)

func assignedNames(text string) (names []string) {
	if !strings.Contains(text, "=") {
		return nil
	}
	for _, match := range assignedName.FindAllStringSubmatch(text, 100) {
		names = append(names, match[1])
	}
	return names
}
