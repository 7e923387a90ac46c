package tools

import (
	"regexp"
	"strings"
)

var regexpToken = regexp.MustCompile(`(?s)\[\^?\]?(?:\[:[a-z]+:\]|[^\]])*\]|\\.|.`)

// compileRegexp reads a POSIX basic or extended expression with GNU's escapes, but no back-references.
func compileRegexp(source string, extended, ignoreCase bool) (*regexp.Regexp, error) {
	var out strings.Builder
	out.WriteString("(?s)")
	if ignoreCase {
		out.WriteString("(?i)")
	}
	tokens := regexpToken.FindAllString(source, -1)
	for i, token := range tokens {
		atStart := i == 0 || tokens[i-1] == `\(` || tokens[i-1] == `\|`
		atEnd := i == len(tokens)-1 || tokens[i+1] == `\)` || tokens[i+1] == `\|`
		switch escaped := len(token) > 1 && token[0] == '\\'; {
		case len(token) > 1 && token[0] == '[':
			token = strings.ReplaceAll(token, `\`, `\\`)
		case token == `\<` || token == `\>`:
			token = `\b`
		case escaped && !extended && strings.Contains("(){}|+?", token[1:]):
			token = token[1:]
		case escaped && !strings.Contains("wWsSbBnt123456789", token[1:]):
			token = regexp.QuoteMeta(token[1:]) // so \d is a d, as in GNU's tools
		case extended:
		case strings.Contains("(){}|+?", token), token == "*" && (atStart || tokens[i-1] == "^"), token == "^" && !atStart, token == "$" && !atEnd:
			token = regexp.QuoteMeta(token)
		}
		out.WriteString(token)
	}
	compiled, err := regexp.Compile(out.String())
	if err == nil {
		compiled.Longest()
	}
	return compiled, err
}
