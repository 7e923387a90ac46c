package bash

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// orders gives, for each comparison of numbers, the outcomes of cmp.Compare that satisfy it.
var orders = map[string][]int{"-eq": {0}, "-ne": {-1, 1}, "-lt": {-1}, "-le": {-1, 0}, "-gt": {1}, "-ge": {0, 1}}

var fileTypes = map[string]fs.FileMode{
	"-f": 0, "-d": fs.ModeDir, "-L": fs.ModeSymlink, "-h": fs.ModeSymlink, "-S": fs.ModeSocket, "-p": fs.ModeNamedPipe, "-c": fs.ModeCharDevice, "-b": fs.ModeDevice,
}

func (s *shell) unary(operator, operand string) (bool, error) {
	switch operator {
	case "-z", "-n":
		return (operand == "") == (operator == "-z"), nil
	case "-v":
		return s.Get(operand).IsSet(), nil
	case "-t":
		return false, nil
	}
	var mode fs.FileMode
	info, err := s.fs.Describe(operand, operator != "-L" && operator != "-h")
	exists := err == nil
	if exists {
		mode = info.Mode()
	}
	var holds bool
	switch operator {
	case "-e", "-r", "-w":
		holds = true
	case "-x":
		holds = mode.IsDir() || mode&0o111 != 0
	case "-s":
		holds = exists && info.Size() > 0
	default:
		kind, known := fileTypes[operator]
		if !known {
			return false, fmt.Errorf("%s: unary operator expected", operator)
		}
		holds = mode.Type() == kind || kind == fs.ModeCharDevice && mode&kind != 0
	}
	return exists && holds, nil
}

func isBinary(operator string) bool {
	return orders[operator] != nil || slices.Contains([]string{"=", "==", "!=", "<", ">", "-nt", "-ot", "-ef"}, operator)
}

func (s *shell) binary(left, operator, right string) (bool, error) {
	switch operator {
	case "=", "==", "!=":
		return (left == right) != (operator == "!="), nil
	case "<":
		return left < right, nil
	case ">":
		return left > right, nil
	case "-ot":
		return s.binary(right, "-nt", left)
	case "-nt", "-ef":
		a, _ := s.fs.Stat(left) // a missing file is older than any other
		b, _ := s.fs.Stat(right)
		if operator == "-ef" {
			return a != nil && b != nil && a.Inode == b.Inode, nil
		}
		return a != nil && (b == nil || a.ModTime().After(b.ModTime())), nil
	}
	a, errA := strconv.Atoi(strings.TrimSpace(left))
	b, errB := strconv.Atoi(strings.TrimSpace(right))
	if errA != nil || errB != nil {
		return false, fmt.Errorf("%s %s %s: integer expression expected", left, operator, right)
	}
	return slices.Contains(orders[operator], cmp.Compare(a, b)), nil
}

func (s *shell) verdict(holds bool, err error) int {
	if err != nil {
		return s.fail(2, "test: %v", err)
	}
	return statusOf(holds)
}

func (s *shell) bracket(args []string) int {
	if len(args) == 0 || args[len(args)-1] != "]" {
		return s.fail(2, "[: missing `]'")
	}
	return s.classicTest(args[:len(args)-1])
}

func (s *shell) classicTest(args []string) int { return s.verdict(s.evaluate(args)) }

// evaluate follows POSIX, where the number of arguments decides what they mean.
func (s *shell) evaluate(args []string) (bool, error) {
	switch n := len(args); {
	case n <= 1:
		return n == 1 && args[0] != "", nil
	case n == 3 && isBinary(args[1]):
		return s.binary(args[0], args[1], args[2])
	case n == 2 && args[0] != "!":
		return s.unary(args[0], args[1])
	}
	for _, joiner := range []string{"-o", "-a"} {
		for i, depth := 0, 0; i < len(args)-1; i++ {
			if depth += map[string]int{"(": 1, ")": -1}[args[i]]; i > 0 && depth == 0 && args[i] == joiner {
				left, errLeft := s.evaluate(args[:i])
				right, errRight := s.evaluate(args[i+1:])
				return left && right || joiner == "-o" && (left || right), cmp.Or(errLeft, errRight)
			}
		}
	}
	if args[0] == "!" {
		holds, err := s.evaluate(args[1:])
		return !holds, err
	} else if args[0] == "(" && args[len(args)-1] == ")" {
		return s.evaluate(args[1 : len(args)-1])
	}
	return false, errors.New("too many arguments")
}

// conditional evaluates what stands between [[ and ]].
func (s *shell) conditional(expression syntax.TestExpr) int {
	status := s.condition(expression)
	if s.jump == exiting {
		return s.status
	}
	return status
}

// term is one operand in a chain of && and ||.
type term struct {
	syntax.TestExpr
	negated, afterOr bool
}

// terms undoes the parser's grouping, in which !, && and || each take all that follows them.
func terms(expression syntax.TestExpr) []term {
	if e, ok := expression.(*syntax.UnaryTest); ok && e.Op == syntax.TsNot {
		chain := terms(e.X)
		chain[0].negated = !chain[0].negated
		return chain
	} else if e, ok := expression.(*syntax.BinaryTest); ok && (e.Op == syntax.AndTest || e.Op == syntax.OrTest) {
		rest := terms(e.Y)
		rest[0].afterOr = e.Op == syntax.OrTest
		return append(terms(e.X), rest...)
	}
	return []term{{TestExpr: expression}}
}

func (s *shell) condition(expression syntax.TestExpr) (status int) {
	for _, t := range terms(expression) {
		if t.afterOr && status == 0 {
			break
		} else if !t.afterOr && status != 0 {
			continue
		}
		if status = s.primary(t.TestExpr); t.negated {
			status = statusOf(status != 0)
		}
	}
	return status
}

func (s *shell) primary(expression syntax.TestExpr) int {
	switch e := expression.(type) {
	case *syntax.Word:
		return statusOf(s.literal(e) != "")
	case *syntax.ParenTest:
		return s.condition(e.X)
	case *syntax.UnaryTest:
		if operand, ok := e.X.(*syntax.Word); ok {
			return s.verdict(s.unary(e.Op.String(), s.literal(operand)))
		}
	case *syntax.BinaryTest:
		left, leftIsWord := e.X.(*syntax.Word)
		if right, ok := e.Y.(*syntax.Word); ok && leftIsWord {
			return s.compare(left, e.Op.String(), right)
		}
	}
	return 2
}

func (s *shell) compare(left *syntax.Word, operator string, right *syntax.Word) int {
	switch {
	case orders[operator] != nil:
		return statusOf(slices.Contains(orders[operator], cmp.Compare(s.arithmetic(left), s.arithmetic(right))))
	case operator == "==" || operator == "=" || operator == "!=":
		return statusOf(s.matches(s.literal(left), right) != (operator == "!="))
	case operator != "=~":
		return s.verdict(s.binary(s.literal(left), operator, s.literal(right)))
	}
	var source strings.Builder
	for _, part := range right.Parts {
		piece := &syntax.Word{Parts: []syntax.WordPart{part}}
		switch part := part.(type) {
		case *syntax.Lit:
			source.WriteString(part.Value)
		case *syntax.SglQuoted, *syntax.DblQuoted:
			source.WriteString(regexp.QuoteMeta(s.literal(piece)))
		default:
			source.WriteString(s.literal(piece))
		}
	}
	expression, err := regexp.CompilePOSIX(source.String())
	if err != nil {
		return 2
	}
	groups := expression.FindStringSubmatch(s.literal(left))
	s.scopes[0].put("BASH_REMATCH", expand.Variable{Set: true, Kind: expand.Indexed, List: groups})
	return statusOf(groups != nil)
}
