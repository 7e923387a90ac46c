package bash

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

func (s *shell) expansion() *expand.Config {
	config := &expand.Config{
		Env: s, CmdSubst: s.substitute,
		NoUnset: s.options["nounset"], NullGlob: s.options["nullglob"], DotGlob: s.options["dotglob"], ExtGlob: s.options["extglob"],
	}
	if !s.options["noglob"] {
		config.ReadDir2 = s.readDir
	}
	return config
}

func (s *shell) readDir(dir string) (entries []fs.DirEntry, err error) {
	infos, err := s.fs.ReadDir(dir)
	for _, info := range infos {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	return entries, err
}

// captured takes the output of a command substitution, from any number of processes, until it ends.
type captured struct {
	mu  sync.Mutex
	out io.Writer
}

func (c *captured) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.Write(data)
}

func (c *captured) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = io.Discard
}

func (s *shell) substitute(w io.Writer, c *syntax.CmdSubst) error {
	sub, output := s.subshell(), &captured{out: w}
	defer output.end()
	sub.files[1] = &proc.File{Writer: output}
	// Only as sh does bash keep set -e inside a substitution.
	sub.options["errexit"] = s.options["errexit"] && s.options["posix"]
	if len(c.Stmts) == 1 && c.Stmts[0].Cmd == nil && len(c.Stmts[0].Redirs) == 1 && c.Stmts[0].Redirs[0].Op == syntax.RdrIn {
		if _, ok := sub.redirect(c.Stmts[0].Redirs); ok {
			_, err := io.Copy(output, sub.files[0])
			sub.status = statusOf(err == nil)
		}
	} else {
		sub.list(c.Stmts)
	}
	s.substituted = sub.finish()
	return nil
}

// tooNew finds the expansions that later versions of bash accept and 4.2 does not.
func (s *shell) tooNew(parts []syntax.WordPart) error {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			if err := s.tooNew(part.Parts); err != nil {
				return err
			}
		case *syntax.ParamExp:
			if part.Param == nil || part.Exp != nil && part.Exp.Op == syntax.OtherParamOps {
				return errors.New("bad substitution")
			}
			index, _ := part.Index.(*syntax.Word)
			if index == nil || index.Lit() != "@" && index.Lit() != "*" || part.Exp != nil || part.Length || part.Excl || !s.options["nounset"] {
				continue
			}
			if array := s.Get(part.Param.Value); array.Kind != expand.String && len(array.List)+len(array.Map) == 0 {
				return fmt.Errorf("%s[%s]: unbound variable", part.Param.Value, index.Lit())
			}
		}
	}
	return nil
}

func (s *shell) fields(words ...*syntax.Word) ([]string, bool) {
	for _, word := range words {
		if err := s.tooNew(word.Parts); err != nil {
			s.abort(err)
			return nil, false
		}
	}
	fields, err := expand.Fields(s.expansion(), words...)
	if err != nil {
		s.abort(err)
	}
	return fields, err == nil
}

func (s *shell) word(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) (text string) {
	if word == nil {
		return ""
	}
	err := s.tooNew(word.Parts)
	if err == nil {
		text, err = how(s.expansion(), word)
	}
	if err != nil {
		s.abort(err)
	}
	return text
}

func (s *shell) literal(word *syntax.Word) string { return s.word(expand.Literal, word) }

func (s *shell) value(word *syntax.Word) string { return s.word(expand.AssignValue, word) }

func (s *shell) arithmetic(expression syntax.ArithmExpr) int {
	if expression == nil {
		return 0
	}
	n, err := expand.Arithm(s.expansion(), expression)
	if err != nil {
		s.abort(err)
	}
	return n
}

func (s *shell) matches(text string, word *syntax.Word) bool {
	return matcher(s.word(expand.Pattern, word))(text)
}
