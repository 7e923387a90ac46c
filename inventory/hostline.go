package inventory

import (
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

func (r *iniReader) hostLine(line string) error {
	words, err := shellwords.Append(r.scratch.words[:0], line, true)
	switch r.scratch.words = words; {
	case errors.Is(err, shellwords.ErrBackslash):
		return r.syntaxError("the host line ends with a backslash, but cannot be continued", "Put the host and all its variables on one line.")
	case err != nil:
		return r.syntaxError("a quote on the host line is not closed", "Close the quote on the same line.")
	case len(words) == 0 || words[0].Text == "":
		return r.syntaxError("the host's name is empty", "Start the line with a name or an address.")
	}
	if err := r.refuseSecretAsHost(words[0].Text); err != nil {
		return err
	}
	misreads := len(r.misreads)
	variables, err := r.hostVariables(line, words)
	if err != nil {
		return err
	}
	hosts, err := hostrange.Expand(words[0].Text, maxHosts)
	switch name, _, assigns := strings.Cut(words[0].Text, "="); {
	case errors.Is(err, hostrange.ErrTooMany):
		return r.tooManyHosts()
	case err != nil && assigns && isName(name):
		return r.misplacedVariable(name)
	case err != nil:
		return r.syntaxError(err.Error(), rangeAdvice)
	}
	r.checkHostPattern(words[0], hosts)
	// A misread holds on to its variable, to see how it is used.
	if err = r.addHosts(hosts, variables); err == nil && len(r.misreads) == misreads {
		r.deferLine(line, hosts, variables)
	}
	return err
}

func (r *iniReader) misplacedVariable(name string) error {
	return r.syntaxError(fmt.Sprintf("%s is set in a section of hosts", name), "Move the line under [OSEv3:vars] or another :vars header.")
}

func (r *iniReader) hostVariables(line string, words []shellwords.Word) (scope, error) {
	if len(words) == 1 {
		return nil, nil
	}
	r.scratch.makeRoom(len(words) - 1)
	variables := r.scratch.variables
	for i, word := range words[1:] {
		name, raw, found := strings.Cut(word.Text, "=")
		if !found {
			return nil, r.strayWord(line, words, i+1)
		}
		v := &r.scratch.storage[i]
		var parsed parsedValue
		if err := r.parseVariable(v, name, raw, &parsed); err != nil {
			return nil, err
		}
		r.checkName(v, word.Source)
		if !r.checkHostWord(v, word) {
			r.checkValue(v, &parsed, onHostLine)
		}
		r.assign(variables, v)
	}
	return variables, nil
}

// strayWord explains why word i of a host line has no =.
func (r *iniReader) strayWord(line string, words []shellwords.Word, i int) error {
	message := fmt.Sprintf("word %d of the host line is not name=value", i+1)
	name, start, assigns := strings.Cut(words[i-1].Source, "=")
	first, _, firstAssigns := strings.Cut(words[0].Text, "=")
	switch {
	case firstAssigns && isName(first):
		return r.misplacedVariable(first)
	case strings.HasPrefix(words[i].Source, ";"):
		return r.syntaxError(message+": a ; starts a comment only at the start of a line", "Use # in place of the ;")
	case strings.ContainsAny(line, smartQuotes):
		return r.syntaxError(message+": typographic quotes do not hold a value together", corrected("Use plain quotes", "", plainText(line)))
	case i+1 < len(words) && strings.HasPrefix(words[i+1].Source, "="), assigns && start == "":
		return r.syntaxError(message, "Remove the spaces around the =.")
	case !assigns || !isName(name):
		return r.syntaxError(message, "Put one host on a line, then its variables as name=value, and start a comment with #.")
	}
	parts, depth := []string{start}, bracketBalance(start)
	for _, word := range words[i:] {
		if depth <= 0 && strings.Contains(word.Text, "=") {
			break
		}
		parts, depth = append(parts, word.Source), depth+bracketBalance(word.Source)
	}
	return r.syntaxError(fmt.Sprintf("%s: a space ends the value of %s", message, name),
		corrected("Put the value in quotes", name, onHostLine.spell(name, strings.Join(parts, " "))))
}
