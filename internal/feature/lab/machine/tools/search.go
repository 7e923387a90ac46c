package tools

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var searchTools = []Tool{
	{Path: "/usr/bin/grep", Package: "grep", trouble: 2, run: grep, options: "E|extended-regexp F|fixed-strings e|regexp= i|ignore-case v|invert-match " +
		"x|line-regexp w|word-regexp q|quiet|silent c|count l|files-with-matches o|only-matching n|line-number h|no-filename r|recursive"},
	{Path: "/usr/bin/sed", Package: "sed", options: "n|quiet|silent E|r|regexp-extended e|expression= i|in-place?", run: sed},
	{Path: "/usr/bin/find", Package: "findutils", options: ownSyntax, run: find},
}

// patterns takes them from -e or, failing that, from the first operand.
func (c *call) patterns() (patterns []string, ok bool) {
	if patterns = c.Values("e"); patterns == nil && len(c.Args) > 0 {
		patterns, c.Args = c.Args[:1], c.Args[1:]
	}
	if patterns == nil {
		c.fail("missing operand")
	}
	return patterns, patterns != nil
}

func (c *call) grepExpression() *regexp.Regexp {
	patterns, ok := c.patterns()
	var alternatives []string
	for source := range strings.SplitSeq(strings.Join(patterns, "\n"), "\n") {
		if c.Has("F") {
			source = regexp.QuoteMeta(source)
		}
		compiled, err := compileRegexp(source, c.Has("E", "F"), c.Has("i"))
		if !ok || !c.ok(err, "bad expression") {
			return nil
		}
		alternatives = append(alternatives, "(?:"+compiled.String()+")")
	}
	source := "(?:" + strings.Join(alternatives, "|") + ")"
	if c.Has("x") {
		source = "^" + source + "$"
	} else if c.Has("w") {
		source = `\b` + source + `\b`
	}
	expression, err := regexp.Compile(source)
	if c.ok(err, "bad expression") {
		expression.Longest()
	}
	return expression
}

func (c *call) filesBelow(roots []string) (names []string) {
	for _, root := range roots {
		c.ok(c.fs.Walk(root, func(name string, info *vfs.Info) error {
			if info.Mode().IsRegular() {
				names = append(names, name)
			}
			return nil
		}), "%s", root)
	}
	return names
}

func grep(c *call) {
	expression := c.grepExpression()
	if expression == nil {
		return
	}
	names, found := orStdin(c.Args), false
	if c.Has("r") {
		names = c.filesBelow(append(c.Args, ".")[:len(names)])
	}
	for _, name := range names {
		prefix := ""
		if !c.Has("h") && (len(c.Args) > 1 || c.Has("r") && !slices.Contains(c.Args, name)) {
			prefix = name + ":"
		}
		c.inputs([]string{name}, func(name, content string) { found = c.grepFile(expression, name, prefix, content) || found })
	}
	if found && c.Has("q") {
		c.status = 0
	} else if !found && c.status == 0 {
		c.status = 1
	}
}

func (c *call) grepFile(expression *regexp.Regexp, name, prefix, content string) bool {
	count := 0
	for i, line := range lines(content) {
		if expression.MatchString(line) == c.Has("v") {
			continue
		}
		count++
		shown, label := []string{line}, prefix
		if c.Has("q", "c", "l") {
			continue
		} else if c.Has("o") {
			shown = slices.DeleteFunc(expression.FindAllString(line, -1), func(match string) bool { return match == "" })
		}
		if c.Has("n") {
			label += strconv.Itoa(i+1) + ":"
		}
		for _, text := range shown {
			c.println(label + text)
		}
	}
	switch {
	case c.Has("q"):
	case c.Has("l") && count > 0:
		c.println(name)
	case c.Has("c"):
		c.println(prefix + strconv.Itoa(count))
	}
	return count > 0
}

// find takes tests that must all hold, and prints what passes them.
// search is the expression of a find command.
type search struct {
	given map[string]string
	// notTypes has the letter of each "! -type".
	notTypes []string
	quit     bool
}

// parseSearch also returns the first word that it does not know.
func parseSearch(words []string) (s search, unknown string) {
	s.given = map[string]string{}
	for len(words) > 0 {
		_, twice := s.given[words[0]]
		switch {
		case slices.Equal(words, []string{"-print", "-quit"}):
			s.quit, words = true, nil
		case len(words) > 2 && words[0] == "!" && words[1] == "-type":
			s.notTypes, words = append(s.notTypes, words[2]), words[3:]
		case len(words) > 1 && !twice && slices.Contains([]string{"-name", "-type", "-mindepth", "-maxdepth"}, words[0]):
			s.given[words[0]], words = words[1], words[2:]
		default:
			return s, words[0]
		}
	}
	return s, ""
}

func (s search) matches(name string, info *vfs.Info) bool {
	letter, _ := kindOf(info)
	letter = strings.Replace(letter, "-", "f", 1)
	named, _ := path.Match(s.given["-name"], path.Base(name)) // a broken pattern matches nothing
	return (named || s.given["-name"] == "") && slices.Contains([]string{"", letter}, s.given["-type"]) && !slices.Contains(s.notTypes, letter)
}

func find(c *call) {
	split := slices.IndexFunc(append(c.Args, "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "!" })
	roots := append(slices.Clone(c.Args[:split]), ".")[:max(split, 1)]
	wanted, unknown := parseSearch(c.Args[split:])
	if unknown != "" {
		c.fail("unknown predicate `%s'", unknown)
		return
	}
	least, _ := strconv.Atoi(wanted.given["-mindepth"]) // 0 unless given
	most, unlimited := strconv.Atoi(wanted.given["-maxdepth"])
	over := false
	for _, root := range roots {
		c.ok(c.fs.Walk(root, func(name string, info *vfs.Info) error {
			depth := strings.Count(strings.TrimSuffix(name, "/"), "/") - strings.Count(strings.TrimSuffix(root, "/"), "/")
			if !over && depth >= least && wanted.matches(name, info) {
				c.println(name)
				over = wanted.quit
			}
			if over || unlimited == nil && depth >= most {
				return fs.SkipDir
			}
			return nil
		}), "'%s'", root)
	}
}
