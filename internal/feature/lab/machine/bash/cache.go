package bash

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// remembered is how many results a memo holds before it starts afresh.
const remembered = 1024

// memo keeps a pure function's results for all hosts, which run the same few scripts again and again.
func memo[T any](compute func(string) T) func(string) T {
	var mu sync.Mutex
	results := map[string]T{}
	return func(text string) T {
		mu.Lock()
		result, known := results[text]
		mu.Unlock()
		if known {
			return result
		}
		result = compute(text)
		mu.Lock()
		defer mu.Unlock()
		if len(results) >= remembered {
			clear(results)
		}
		results[text] = result
		return result
	}
}

// parsed holds what comes before a syntax error, if there is one. Nothing may change its statements.
type parsed struct {
	statements []*syntax.Stmt
	failure    error
}

var parse = memo(func(text string) (script parsed) {
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if script.failure = err; err != nil {
			break
		}
		script.statements = append(script.statements, statement)
	}
	return script
})

var matcher = memo(func(wanted string) func(string) bool {
	source, err := pattern.Regexp(wanted, pattern.EntireString|pattern.ExtendedOperators)
	if err != nil {
		return func(text string) bool { return text == wanted }
	}
	expression, err := regexp.Compile(source)
	// A pattern that makes no sense matches nothing.
	return func(text string) bool { return err == nil && expression.MatchString(text) }
})
