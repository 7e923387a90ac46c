package tools

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// sedAddress picks lines by number, by pattern, or as the last.
type sedAddress struct {
	line    int
	pattern *regexp.Regexp
	last    bool
}

// sedCommand is s, p, d or q.
type sedCommand struct {
	from, to         *sedAddress
	negated, inRange bool
	verb             byte

	pattern            *regexp.Regexp
	replacement, flags string
}

type sedParser struct {
	rest     string
	extended bool
}

func parseSed(script string, extended bool) (commands []*sedCommand, err error) {
	p := &sedParser{script, extended}
	for p.take(" \t\n;"); p.rest != ""; p.take(" \t\n;") {
		command, err := p.command()
		if err != nil {
			return nil, err
		}
		commands = append(commands, command)
	}
	return commands, nil
}

// take consumes a run of these characters.
func (p *sedParser) take(characters string) (taken string) {
	n := len(p.rest) - len(strings.TrimLeft(p.rest, characters))
	taken, p.rest = p.rest[:n], p.rest[n:]
	return taken
}

// until consumes text up to a delimiter that is not escaped.
func (p *sedParser) until(delimiter byte) (string, error) {
	var text []byte
	for i := 0; i < len(p.rest); i++ {
		switch b := p.rest[i]; {
		case b == delimiter:
			p.rest = p.rest[i+1:]
			return string(text), nil
		case b == '\\' && i+1 < len(p.rest):
			if i++; p.rest[i] != delimiter {
				text = append(text, b)
			}
		}
		text = append(text, p.rest[i])
	}
	return "", errors.New("unterminated expression")
}

func (p *sedParser) address() (*sedAddress, error) {
	if digits := p.take("0123456789"); digits != "" {
		line, err := strconv.Atoi(digits)
		return &sedAddress{line: line}, err
	} else if p.take("$") != "" {
		return &sedAddress{last: true}, nil
	} else if !strings.HasPrefix(p.rest, "/") {
		return nil, nil
	}
	p.rest = p.rest[1:]
	source, err := p.until('/')
	if err != nil {
		return nil, err
	}
	pattern, err := compileRegexp(source, p.extended, false)
	return &sedAddress{pattern: pattern}, err
}

func (p *sedParser) command() (c *sedCommand, err error) {
	c = &sedCommand{}
	if c.from, err = p.address(); err == nil && c.from != nil && p.take(",") != "" {
		c.to, err = p.address()
	}
	if c.negated = strings.Contains(p.take(" !"), "!"); err != nil || p.rest == "" {
		return nil, errors.Join(err, errors.New("missing command"))
	}
	switch c.verb, p.rest = p.rest[0], p.rest[1:]; {
	case c.verb == 's' && p.rest != "":
		err = p.substitution(c)
	case !strings.Contains("pdq", string(c.verb)):
		err = fmt.Errorf("unknown command: `%c'", c.verb)
	}
	if p.take(" \t"); err == nil && p.rest != "" && p.take(";\n") == "" {
		err = errors.New("extra characters after command")
	}
	return c, err
}

func (p *sedParser) substitution(c *sedCommand) error {
	delimiter := p.rest[0]
	p.rest = p.rest[1:]
	source, err := p.until(delimiter)
	if err == nil {
		c.replacement, err = p.until(delimiter)
	}
	if c.flags = p.take("gpiI"); err == nil {
		c.pattern, err = compileRegexp(source, p.extended, strings.ContainsAny(c.flags, "iI"))
	}
	c.replacement = replacementToken.ReplaceAllStringFunc(c.replacement, func(token string) string {
		switch last := token[len(token)-1]; {
		case token == "&":
			return "${0}"
		case last == '$':
			return "$$"
		case last >= '0' && last <= '9':
			return "${" + token[1:] + "}"
		}
		return string(unescape(token[1:]))
	})
	return err
}

var replacementToken = regexp.MustCompile(`(?s)\\.|[&$]`)

func (a *sedAddress) matches(number int, line string, last bool) bool {
	return a.line == number || a.last && last || a.pattern != nil && a.pattern.MatchString(line)
}

func (c *sedCommand) selects(number int, line string, last bool) bool {
	// A range of numbers holds even if its first line was deleted before it got here.
	if c.to != nil && c.from.line > 0 && c.to.line > c.from.line {
		return (c.from.line <= number && number <= c.to.line) != c.negated
	}
	selected := c.from == nil || c.inRange || c.from.matches(number, line, last)
	if selected && c.to != nil {
		ended := c.inRange && c.to.matches(number, line, last) || c.to.line > 0 && c.to.line <= number
		c.inRange = !ended
	}
	return selected != c.negated
}

func (c *sedCommand) substitute(line string) (string, bool) {
	match := c.pattern.FindStringSubmatchIndex(line)
	switch {
	case match == nil:
		return line, false
	case strings.Contains(c.flags, "g"):
		return c.pattern.ReplaceAllString(line, c.replacement), true
	}
	return line[:match[0]] + string(c.pattern.ExpandString(nil, c.replacement, line, match)) + line[match[1]:], true
}

func runSed(commands []*sedCommand, content string, quiet bool) string {
	var out []string
	all, quit := lines(content), false
	for i := 0; i < len(all) && !quit; i++ {
		line, deleted := all[i], false
		for _, c := range commands {
			if deleted || quit || !c.selects(i+1, line, i == len(all)-1) {
				continue
			}
			replaced := false
			if c.verb == 's' {
				line, replaced = c.substitute(line)
			}
			if deleted, quit = c.verb == 'd', c.verb == 'q'; c.verb == 'p' || replaced && strings.Contains(c.flags, "p") {
				out = append(out, line)
			}
		}
		if !deleted && !quiet {
			out = append(out, line)
		}
		// Like its input, the output may lack a last line end.
		if printed := len(out) > 0 && out[len(out)-1] == line; printed && i == len(all)-1 && !strings.HasSuffix(content, "\n") {
			return strings.Join(out, "\n")
		}
	}
	return strings.Join(append(out, ""), "\n")
}

func sed(c *call) {
	scripts, ok := c.patterns()
	commands, err := parseSed(strings.Join(scripts, "\n"), c.Has("E"))
	if !ok || !c.ok(err, "-e expression") {
		return
	}
	c.trouble = 2
	var whole strings.Builder
	c.inputs(c.Args, func(name, content string) {
		if !c.Has("i") {
			whole.WriteString(content)
			return
		}
		if suffix := c.Value("i"); suffix != "" {
			c.ok(copier{FS: c.fs, attributes: true}.copy(name, name+suffix), "cannot rename %s", name)
		}
		c.ok(c.fs.WriteFile(name, []byte(runSed(commands, content, c.Has("n"))), 0o666), "couldn't edit %s", name)
	})
	c.printf("%s", runSed(commands, whole.String(), c.Has("n")))
}
