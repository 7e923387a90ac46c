package jinja

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/userpath"
)

// fileSteps is the charge for opening a file.
const fileSteps = 1000

func lookup(c *call) (pyvalue.Value, error) {
	plugin := strings.ToLower(c.required(0, "name").String())
	if c.err != nil {
		return pyvalue.Value{}, c.err
	}
	var find func(*call, string) (pyvalue.Value, error)
	switch plugin {
	case "env":
		find = func(_ *call, name string) (pyvalue.Value, error) { return str(os.Getenv(strings.TrimSpace(name))), nil }
	case "file":
		find = fileLookup(c.flag(keywordOnly, "lstrip"), c.optional(keywordOnly, "rstrip", pyvalue.NewBool(true)).Truth())
	case "vars":
		find = varsLookup(c.given(keywordOnly, "default"))
	case "pipe", "lines", "passwordstore", "lastpass", "onepassword", "onepassword_raw", "hiera", "cyberarkpassword":
		return pyvalue.Value{}, fmt.Errorf("lookup('%s') runs a program, which okdup never does for an inventory", plugin)
	default:
		return pyvalue.Value{}, fmt.Errorf("lookup('%.40s') is not supported; env, file and vars are", plugin)
	}
	wantList := c.flag(keywordOnly, "wantlist") || c.name != "lookup"
	strict := c.optional(keywordOnly, "errors", str("strict")).String() == "strict"
	var results []pyvalue.Value
	for _, term := range c.values()[1:] {
		v, err := find(c, term.String())
		if err != nil && strict {
			return v, err
		}
		c.fail(c.Budget.Admit(v))
		if err != nil || c.err != nil {
			return pyvalue.Value{}, c.err
		}
		results = append(results, v)
	}
	switch {
	case wantList:
		return pyvalue.NewList(results...), nil
	case len(results) == 1:
		return results[0], nil
	}
	return c.join(results, ",")
}

func fileLookup(trimLeft, trimRight bool) func(*call, string) (pyvalue.Value, error) {
	return func(c *call, path string) (pyvalue.Value, error) {
		if path = userpath.ExpandHome(path); !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		c.fail(c.Budget.Spend(fileSteps))
		text, err := textfile.Read(path, pyvalue.MaxSize)
		if err == nil && c.Decrypt != nil {
			text, err = c.Decrypt(text)
		}
		if err == nil {
			err = textfile.CheckUTF8(text)
		}
		if err != nil {
			return pyvalue.Value{}, fmt.Errorf("lookup('file') cannot read %.200s: %w", path, err)
		}
		if trimLeft {
			text = strings.TrimLeft(text, blanks)
		}
		if trimRight {
			text = strings.TrimRight(text, blanks)
		}
		return str(text), nil
	}
}

func varsLookup(fallback Operand, hasFallback bool) func(*call, string) (pyvalue.Value, error) {
	return func(c *call, name string) (pyvalue.Value, error) {
		o, err := c.Scope.Resolve(name)
		if err != nil {
			return o.Value, err
		}
		if o.missing != "" && hasFallback {
			o = fallback
		}
		return o.value()
	}
}
