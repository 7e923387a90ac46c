package report

import (
	"io"
	"regexp"
	"strings"
)

// Aimed is a writer whose text suggests commands with the flags that lead to one cluster.
// Without them, a command that is pasted from a rehearsal could reach the real hosts.
type Aimed struct {
	io.Writer
	// Flags are quoted for the shell.
	Flags string
}

// clusterCommand starts a command that reaches the hosts.
const clusterCommand = `okdup (?:plan|apply|verify|rollback|updates|status|approve|backup|restore|unlock|diff|groups suggest|(?:nodes|certs) [a-z]+)\b`

// The words before a command tell advice from a mere mention.
var (
	bareAdvice   = regexp.MustCompile(`(?:^|: |\b(?:or|then) )` + clusterCommand + `(?:` + arguments + `)?`)
	quotedAdvice = regexp.MustCompile(`\b(?:run|with|see|let|and|or) '` + clusterCommand + `[^']*`)
)

// Aim adds the flags of an Aimed writer to each command that a text suggests.
func (s Style) Aim(text string) string {
	if s.flags == "" || !strings.Contains(text, "okdup ") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = bareAdvice.ReplaceAllStringFunc(line, s.withFlags)
		lines[i] = quotedAdvice.ReplaceAllStringFunc(line, s.withFlags)
	}
	return strings.Join(lines, "\n")
}

func (s Style) withFlags(advice string) string {
	// Such advice is to choose an inventory.
	if strings.Contains(advice, " -i ") {
		return advice
	}
	command := strings.TrimRight(advice, ";,")
	return command + " " + s.flags + advice[len(command):]
}
