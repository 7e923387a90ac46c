package bash

import (
	"fmt"
	"slices"
	"strings"
)

var optionNames = map[rune]string{'a': "allexport", 'e': "errexit", 'f': "noglob", 'u': "nounset", 'x': "xtrace", 'C': "noclobber"}

func (s *shell) optionLetters() (letters string) {
	for _, letter := range "aefuxC" {
		if s.options[optionNames[letter]] {
			letters += string(letter)
		}
	}
	return letters
}

// parseOptions applies the options of set. It returns those among extra that were given, and the
// operands, which are nil unless there are some or "--" came.
func (s *shell) parseOptions(args []string, extra string) (given string, operands []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		if arg == "--" {
			return given, args[1:], nil
		} else if len(arg) < 2 || arg[0] != '-' && arg[0] != '+' {
			return given, args, nil
		}
		args = args[1:]
		for _, letter := range arg[1:] {
			name := optionNames[letter]
			if letter == 'o' && len(args) > 0 {
				name, args = args[0], args[1:]
			}
			switch known := []string{"allexport", "errexit", "noglob", "nounset", "xtrace", "noclobber", "pipefail", "posix"}; {
			case strings.ContainsRune(extra, letter):
				given += string(letter)
			case slices.Contains(known, name):
				s.options[name] = arg[0] == '-'
			default:
				return "", nil, fmt.Errorf("%s: invalid option", strings.TrimSpace(arg+" "+name))
			}
		}
	}
	return given, nil, nil
}

func (s *shell) setOptions(args []string) int {
	_, operands, err := s.parseOptions(args, "")
	if err != nil {
		return s.fail(2, "set: %v", err)
	}
	if operands != nil {
		s.args = operands
	}
	return 0
}

func (s *shell) shopt(args []string) (status int) {
	o, ok := s.flags("shopt", args, "s u")
	if !ok {
		return 2
	}
	for _, name := range o.Args {
		switch {
		case !slices.Contains([]string{"nullglob", "dotglob", "extglob"}, name):
			status = s.fail(1, "shopt: %s: invalid shell option name", name)
		case o.Has("s", "u"):
			s.options[name] = o.Has("s")
		case !s.options[name]:
			status = 1
		}
	}
	return status
}
