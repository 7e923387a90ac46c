package inventory

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/userpath"
)

var commandLine = Position{File: "-e"}

func (l *loader) readExtraVars(argument string) error {
	if path, ok := strings.CutPrefix(argument, "@"); ok {
		return l.readExtraFile(userpath.ExpandHome(path))
	}
	if strings.HasPrefix(argument, "{") || strings.HasPrefix(argument, "[") {
		return l.readDocument(argument, l.extra, checkExtraVars, func(int) Position { return commandLine })
	}
	words, balanced := splitAssignments(argument)
	if !balanced {
		return refusal(checkExtraVars, commandLine, "a quote or a {{ is not closed", `Close it, or use JSON: -e '{"name": "value"}'`)
	}
	for i, word := range words {
		// Ansible drops such a word silently, and with it part of what was meant.
		name, text, found := strings.Cut(word, "=")
		if !found || !isName(name) {
			return refusal(checkExtraVars, commandLine, fmt.Sprintf("word %d is not name=value", i+1),
				`Put a value with spaces in inner quotes (-e "name='a b'"), a list or dict in JSON (-e '{"name": ["a", "b"]}'), and @ before a file (-e @vars.yml).`)
		}
		// A value given as name=value is always text.
		v := &variable{name: name, value: pyvalue.NewString(unquote(commandLineEscapes.Replace(text))), at: commandLine}
		override(l.extra, v)
		if list := converted(v.value); list.Depth() > 0 {
			l.note(checkStaysText, v.at, fmt.Sprintf("%s is text, not a %s, because it is given as name=value", name, list.Kind()),
				corrected("Give it as JSON", name, fmt.Sprintf(`-e '{"%s": %s}'`, name, list.AppendJSON(nil, pyvalue.JSONStyle{}))),
				func() bool { return v.usedAs(useUnconverted) })
		}
	}
	return nil
}

// readExtraFile refuses an empty file, as Ansible does. A failed export leaves one, and the run would go by other values.
func (l *loader) readExtraFile(path string) error {
	text, err := l.read(path)
	if err != nil {
		return unreadable(path, err)
	}
	if text, err = l.admit(path, text); err != nil {
		return err
	}
	place := func(line int) Position { return Position{path, line} }
	document, err := parseDocument(text, checkSyntax, place)
	if err != nil {
		return err
	}
	if document.Value.Kind() == pyvalue.None {
		return refusal(checkExtraVars, Position{File: path}, "the file holds no variables", "Write it again, or leave its -e out. For no variables on purpose, write {}.")
	}
	return l.takeVariables(document, l.extra, checkSyntax, place)
}

var commandLineEscapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r")

func unquote(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : len(text)-1]
	}
	return text
}

// splitAssignments splits at the white space outside quotes and template tags, keeping the quotes.
func splitAssignments(text string) (words []string, balanced bool) {
	var quote byte
	tags, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c, pair := text[i], text[i:min(i+2, len(text))]; {
		case pair == `\"` || pair == `\'`:
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case pair == "{{" || pair == "{%" || pair == "{#":
			tags++
			i++
		case tags > 0 && (pair == "}}" || pair == "%}" || pair == "#}"):
			tags--
			i++
		case tags == 0 && (c == ' ' || c == '\n'):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		}
	}
	if start < len(text) {
		words = append(words, text[start:])
	}
	return words, quote == 0 && tags == 0
}
