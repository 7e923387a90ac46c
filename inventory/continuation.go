package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// continuation is a :vars value that was written over several lines, which Ansible does not allow.
type continuation struct {
	*variable
	lines []string
	// depth counts the brackets that are still open.
	depth    int
	lastLine int
	// broken is the first line that has no =, and so makes Ansible refuse the file.
	broken Position
	// firstMisread is where the misreads of the first line start.
	firstMisread int
}

// openValue returns a continuation if the value leaves a bracket open or ends in a comma or backslash.
func openValue(v *variable, parsed *parsedValue, firstMisread int) *continuation {
	depth := 0
	if parsed.syntax != nil && startsCollection(strings.TrimLeft(v.raw, `"'`)) {
		depth = bracketBalance(strings.TrimLeft(v.raw, `"'`))
	}
	if depth <= 0 && v.raw != "" && !strings.HasSuffix(v.raw, `\`) && !strings.HasSuffix(v.raw, ",") || !isName(v.name) {
		return nil
	}
	return &continuation{variable: v, lines: []string{v.raw}, depth: depth, firstMisread: firstMisread}
}

func bracketBalance(text string) (depth int) {
	for _, c := range []byte(withoutQuoted(text)) {
		if strings.IndexByte("[{(", c) >= 0 {
			depth++
		} else if strings.IndexByte("]})", c) >= 0 {
			depth--
		}
	}
	return depth
}

// continues takes the line if it goes on with the open value. It reads it as Ansible does all the
// same: as a variable named by whatever comes before its first =.
func (r *iniReader) continues(line string) bool {
	c := r.open
	if c == nil {
		return false
	}
	name, raw, assigns := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	previous := c.lines[len(c.lines)-1]
	isHeader := sectionLine.MatchString(line) && !strings.ContainsAny(line, `'"{`)
	switch {
	case isHeader || name == groupPriority:
		return false
	case strings.HasSuffix(previous, ` \`) || strings.HasSuffix(previous, `,\`):
	case assigns && isName(name):
		return false
	case c.depth <= 0 && !strings.HasSuffix(previous, ",") && !strings.HasSuffix(previous, `\`) && (previous != "" || !startsCollection(line)):
		return false
	}
	if bracketed := line[0] == '[' && strings.HasSuffix(line, "]"); assigns && !bracketed {
		junk := &variable{}
		if r.parseVariable(junk, name, strings.TrimSpace(raw), &parsedValue{}) != nil {
			return false
		}
		r.current.inline[name] = junk
	} else if c.broken.Line == 0 {
		c.broken = r.at
	}
	c.lines, c.lastLine = append(c.lines, line), r.at.Line
	c.depth += bracketBalance(line)
	return true
}

// closeContinuation reports the open value, if any line did continue it.
func (r *iniReader) closeContinuation() error {
	c := r.open
	if r.open = nil; c == nil || len(c.lines) == 1 {
		return nil
	}
	for i, line := range c.lines {
		c.lines[i] = strings.TrimSpace(strings.TrimSuffix(line, `\`))
	}
	joined := strings.TrimSpace(strings.Join(c.lines, " "))
	if literal, err := pyvalue.InspectLiteral(joined, true); err == nil {
		joined = literal.Value.Repr()
	}
	fix := corrected(fmt.Sprintf("Join lines %d to %d into one", c.at.Line, c.lastLine), c.name, c.name+"="+joined)
	if c.broken.Line > 0 {
		return refusal(checkSyntax, c.broken, fmt.Sprintf("this line continues %s from line %d, but a value must be on one line", c.name, c.at.Line), fix)
	}
	// What is wrong with the first line alone is only a symptom.
	rest := slices.DeleteFunc(r.misreads[c.firstMisread:], func(m misread) bool { return m.Check != checkSetTwice })
	r.misreads = r.misreads[:c.firstMisread+len(rest)]
	r.noteValue(c.variable, useAny, checkContinuedLine,
		fmt.Sprintf("%s goes on to line %d, but Ansible takes only its first line and makes junk variables of the rest", c.name, c.lastLine), fix)
	return nil
}
