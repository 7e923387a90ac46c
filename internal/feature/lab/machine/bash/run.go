package bash

import (
	"errors"
	"fmt"
	"strconv"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

func (s *shell) list(statements []*syntax.Stmt) {
	if len(statements) == 0 {
		s.status = 0
	}
	for _, statement := range statements {
		s.statement(statement)
	}
}

func (s *shell) statement(st *syntax.Stmt) {
	if s.stopped() {
		return
	}
	s.line = st.Pos().Line()
	s.depth++
	defer func() { s.depth-- }()
	switch {
	case s.depth > maxDepth:
		s.abort(errors.New("maximum nesting level exceeded"))
	case st.Background:
		s.background(st)
	case st.Negated:
		if s.test(func() { s.redirected(st) }); !s.stopped() {
			s.status = statusOf(s.status != 0)
		}
	default:
		if answerable := s.redirected(st); answerable && s.status != 0 && s.tested == 0 && s.options["errexit"] && !s.stopped() {
			s.jump = exiting
		}
	}
	s.runTraps()
}

func statusOf(success bool) int {
	if success {
		return 0
	}
	return 1
}

func (s *shell) test(run func()) bool {
	s.tested++
	defer func() { s.tested-- }()
	run()
	return s.status == 0
}

// redirected runs a statement's command, and says whether set -e applies to its status.
func (s *shell) redirected(st *syntax.Stmt) (answerable bool) {
	if call, simple := st.Cmd.(*syntax.CallExpr); simple {
		s.simple(call, st.Redirs, false)
		return true
	}
	restore, ok := s.redirect(st.Redirs)
	defer restore()
	return !ok || s.compound(st.Cmd)
}

func (s *shell) compound(command syntax.Command) (answerable bool) {
	switch c := command.(type) {
	case nil:
		s.status = 0
	case *syntax.Block:
		s.list(c.Stmts)
	case *syntax.Subshell:
		sub := s.subshell()
		sub.list(c.Stmts)
		s.status = sub.finish()
		return true
	case *syntax.BinaryCmd:
		if isPipe(c) {
			s.pipeline(c)
			return true
		}
		if s.test(func() { s.statement(c.X) }) == (c.Op == syntax.AndStmt) {
			s.statement(c.Y)
		}
	case *syntax.IfClause:
		s.branch(c)
	case *syntax.WhileClause:
		s.loop(c.Do, func() bool { return s.test(func() { s.list(c.Cond) }) != c.Until })
	case *syntax.ForClause:
		s.forLoop(c)
	case *syntax.CaseClause:
		s.choose(c)
	case *syntax.FuncDecl:
		if s.status = statusOf(c.Name != nil); c.Name != nil {
			s.functions[c.Name.Value] = c.Body
		}
	case *syntax.DeclClause:
		s.declare(c)
		return true
	case *syntax.TestClause:
		s.status = s.conditional(c.X)
		return true
	case *syntax.ArithmCmd:
		s.status = statusOf(s.arithmetic(c.X) != 0)
		return true
	case *syntax.LetClause:
		for _, expression := range c.Exprs {
			s.status = statusOf(s.arithmetic(expression) != 0)
		}
		return true
	default:
		s.abort(fmt.Errorf("the lab's bash has no %T", c))
	}
	return false
}

func (s *shell) branch(c *syntax.IfClause) {
	for ; c != nil; c = c.Else {
		chosen := len(c.Cond) == 0 || s.test(func() { s.list(c.Cond) })
		if s.stopped() {
			return
		}
		if chosen {
			s.list(c.Then)
			return
		}
	}
	s.status = 0
}

func (s *shell) loop(body []*syntax.Stmt, next func() bool) {
	s.loops++
	defer func() { s.loops-- }()
	for status := 0; !s.stopped(); status = s.status {
		if !next() && !s.stopped() {
			s.status = status
			return
		}
		s.list(body)
		if leaving := s.jump; leaving == breaking || leaving == continuing {
			if s.levels--; s.levels > 0 {
				return
			}
			if s.jump = none; leaving == breaking {
				return
			}
		}
	}
}

func (s *shell) forLoop(c *syntax.ForClause) {
	switch header := c.Loop.(type) {
	case *syntax.WordIter:
		items := s.args
		if header.InPos.IsValid() {
			items, _ = s.fields(header.Items...)
		}
		s.loop(c.Do, func() bool {
			if len(items) == 0 {
				return false
			}
			s.setText(header.Name.Value, items[0])
			items = items[1:]
			return true
		})
	case *syntax.CStyleLoop:
		step := header.Init
		s.loop(c.Do, func() bool {
			s.arithmetic(step)
			step = header.Post
			return header.Cond == nil || s.arithmetic(header.Cond) != 0
		})
	}
}

func (s *shell) choose(c *syntax.CaseClause) {
	word, status, falling := s.literal(c.Word), 0, false
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			falling = falling || s.matches(word, pattern)
		}
		if s.stopped() {
			return
		}
		if !falling {
			continue
		}
		if s.list(item.Stmts); item.Op == syntax.Break {
			return
		}
		status, falling = s.status, item.Op == syntax.Fallthrough
	}
	s.status = status
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

type stage struct {
	statement  *syntax.Stmt
	withStderr bool
}

func stages(st *syntax.Stmt, withStderr bool) []stage {
	if c, ok := st.Cmd.(*syntax.BinaryCmd); ok && isPipe(c) && !st.Negated && len(st.Redirs) == 0 {
		return append(stages(c.X, c.Op == syntax.PipeAll), stages(c.Y, withStderr)...)
	}
	return []stage{{st, withStderr}}
}

func (s *shell) pipeline(c *syntax.BinaryCmd) {
	all := stages(&syntax.Stmt{Cmd: c}, false)
	statuses := make([]int, len(all))
	var running sync.WaitGroup
	var previous *pipe
	for i, each := range all {
		sub, input, output := s.subshell(), previous, newPipe()
		if input != nil {
			sub.files[0] = &proc.File{Reader: input}
		}
		if i < len(all)-1 {
			sub.files[1] = &proc.File{Writer: output}
		}
		if each.withStderr {
			sub.files[2] = sub.files[1]
		}
		running.Go(func() {
			proc.GrowStack()
			sub.statement(each.statement)
			statuses[i] = sub.finish()
			if output.closeWriter() {
				statuses[i] = brokenPipe
			}
			if input != nil {
				input.closeReader()
			}
		})
		previous = output
	}
	running.Wait()
	record := expand.Variable{Set: true, Kind: expand.Indexed}
	s.status = 0
	for _, status := range statuses {
		record.List = append(record.List, strconv.Itoa(status))
		if status != 0 || !s.options["pipefail"] {
			s.status = status
		}
	}
	s.scopes[0].put("PIPESTATUS", record)
}
