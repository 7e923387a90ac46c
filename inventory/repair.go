package inventory

import (
	"strings"
	"unicode"

	"github.com/okdup/okdup/internal/pyvalue"
)

const smartQuotes = "“”„‟‘’‚‛«»"

func isInvisible(c rune) bool {
	return c > unicode.MaxASCII && (unicode.IsSpace(c) || unicode.Is(unicode.Cf, c))
}

// plainText undoes what a word processor or a web page does to pasted text.
func plainText(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII }) {
		return text
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c <= unicode.MaxASCII:
		case strings.ContainsRune("‘’‚‛", c):
			return '\''
		case strings.ContainsRune(smartQuotes, c):
			return '"'
		case unicode.IsSpace(c):
			return ' '
		case isInvisible(c):
			return -1
		}
		return c
	}, text)
}

// withoutQuoted blanks out what stands in quotes, keeping every offset. A quote that never closes,
// or that follows a letter, is an apostrophe.
func withoutQuoted(text string) string {
	if !strings.ContainsAny(text, `'"`) {
		return text
	}
	masked := []byte(text)
	unclosed := ""
	for i := 0; i < len(text); i++ {
		quote := text[i]
		if quote != '"' && quote != '\'' || strings.IndexByte(unclosed, quote) >= 0 || i > 1 && isName(text[i-2:i]) {
			continue
		}
		end := i + 1
		for ; end < len(text) && text[end] != quote; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if end >= len(text) {
			unclosed += string(quote)
			continue
		}
		for i++; i < end; i++ {
			masked[i] = '_'
		}
	}
	return string(masked)
}

// repairCollection returns the literal that text most likely stands for, or "".
func repairCollection(text string) string {
	if len(text) > maxShown {
		return ""
	}
	balanced := balanceBrackets(text)
	for _, candidate := range []string{balanced, strings.NewReplacer("} {", "}, {", "}{", "}, {", ",,", ",").Replace(balanced)} {
		if literal, err := pyvalue.InspectLiteral(candidate, true); err == nil {
			return literal.Value.Repr()
		}
	}
	// YAML reads words without quotes. A quote that it leaves inside a string is a sign of another mistake.
	v, err := pyvalue.ParseYAML(balanced)
	if err != nil || strings.Contains(v.Repr(), `"`) {
		return ""
	}
	// {'a=b'} is a label where a dict belongs. Any other key without a value is past guessing.
	if entries := v.Entries(); len(entries) == 1 && entries[0].Value.Kind() == pyvalue.None {
		if key, value, found := strings.Cut(entries[0].Key.String(), "="); found {
			return pyvalue.NewDict().With(key, pyvalue.NewString(value)).Repr()
		}
	}
	if v.Contains(func(part Value) bool { return part.Kind() == pyvalue.None }) {
		return ""
	}
	return v.Repr()
}

// balanceBrackets adds the closing brackets that are missing, and drops those that close nothing.
func balanceBrackets(text string) string {
	var open, balanced []byte
	for i, c := range []byte(withoutQuoted(text)) {
		if kind := strings.IndexByte("[{(", c); kind >= 0 {
			open = append(open, "]})"[kind])
		} else if strings.IndexByte("]})", c) >= 0 {
			if !strings.Contains(string(open), string(c)) {
				continue
			}
			for ; open[len(open)-1] != c; open = open[:len(open)-1] {
				balanced = append(balanced, open[len(open)-1])
			}
			open = open[:len(open)-1]
		}
		balanced = append(balanced, text[i])
	}
	for i := len(open) - 1; i >= 0; i-- {
		balanced = append(balanced, open[i])
	}
	return string(balanced)
}
