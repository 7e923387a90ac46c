package bash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var builtins map[string]func(*shell, []string) int

// The table is filled here because some builtins lead back to it.
func init() {
	builtins = map[string]func(*shell, []string) int{
		":":        func(*shell, []string) int { return 0 },
		"true":     func(*shell, []string) int { return 0 },
		"false":    func(*shell, []string) int { return 1 },
		"exit":     func(s *shell, args []string) int { return s.leave(exiting, args) },
		"return":   func(s *shell, args []string) int { return s.leave(returning, args) },
		"break":    func(s *shell, args []string) int { return s.leaveLoop(breaking, args) },
		"continue": func(s *shell, args []string) int { return s.leaveLoop(continuing, args) },
		"eval":     func(s *shell, args []string) int { s.script(strings.Join(args, " ")); return s.status },
		"pwd":      func(s *shell, _ []string) int { return s.print("pwd", s.fs.Dir()+"\n") },
		".":        (*shell).source, "source": (*shell).source, "exec": (*shell).exec, "command": (*shell).bypassFunctions,
		"set": (*shell).setOptions, "shopt": (*shell).shopt, "shift": (*shell).shift, "unset": (*shell).unset,
		"cd": (*shell).cd, "umask": (*shell).umask, "echo": (*shell).echo, "printf": (*shell).printf, "read": (*shell).read,
		"test": (*shell).classicTest, "[": (*shell).bracket,
		"trap": (*shell).trap, "wait": (*shell).wait, "jobs": (*shell).listJobs, "kill": (*shell).kill,
	}
}

func (s *shell) flags(name string, args []string, spec string) (*getopt.Options, bool) {
	o, err := getopt.Parse(args, "+"+spec)
	if err != nil {
		s.fail(2, "%s: %v", name, err)
	}
	return o, err == nil
}

func (s *shell) print(name, output string) int {
	_, err := io.WriteString(s.files[1], output)
	if errors.Is(err, syscall.EPIPE) {
		s.jump = exiting
		return brokenPipe
	} else if err != nil {
		return s.fail(1, "%s: write error: %s", name, vfs.Reason(err))
	}
	return 0
}

func numberOr(args []string, fallback int) (int, error) {
	if len(args) == 0 {
		return fallback, nil
	}
	return strconv.Atoi(strings.TrimSpace(args[0]))
}

func (s *shell) leave(how jump, args []string) int {
	if how == returning && s.calls == 0 {
		return s.fail(1, "return: can only `return' from a function or sourced script")
	}
	s.jump = how
	status, err := numberOr(args, s.status)
	if err != nil {
		return s.fail(2, "%s: numeric argument required", args[0])
	}
	return status & 0xff
}

func (s *shell) leaveLoop(how jump, args []string) int {
	levels, err := numberOr(args, 1)
	switch {
	case err != nil || levels < 1:
		return s.fail(1, "%s: loop count out of range", args[0])
	case s.loops == 0:
		return s.fail(0, "only meaningful in a `for', `while', or `until' loop")
	}
	s.jump, s.levels = how, min(levels, s.loops)
	return 0
}

func (s *shell) shift(args []string) int {
	n, err := numberOr(args, 1)
	if err != nil || n < 0 || n > len(s.args) {
		return 1
	}
	s.args = s.args[n:]
	return 0
}

func (s *shell) source(args []string) int {
	if len(args) == 0 {
		return s.fail(2, "source: filename argument required")
	}
	content, err := s.fs.ReadFile(args[0])
	if err != nil {
		if s.options["posix"] {
			s.jump = exiting
		}
		return s.fail(1, "%s: %s", args[0], vfs.Reason(err))
	}
	if args = args[1:]; len(args) == 0 {
		args = nil
	}
	s.call(args, func() { s.script(string(content)) })
	return s.status
}

// bypassFunctions is the command builtin.
func (s *shell) bypassFunctions(args []string) int {
	o, ok := s.flags("command", args, "v")
	switch {
	case !ok:
		return 2
	case len(o.Args) == 0:
		return 0
	case !o.Has("v"):
		return s.command(o.Args)
	}
	status := 1
	for _, name := range o.Args {
		if builtins[name] != nil || s.functions[name] != nil {
			status = s.print("command", name+"\n")
		} else if found, err := s.lookPath(name); err == nil {
			status = s.print("command", found+"\n")
		}
	}
	return status
}

func (s *shell) cd(args []string) int {
	o, ok := s.flags("cd", args, "")
	if !ok {
		return 2
	}
	dir := append(o.Args, s.Get("HOME").String())[0]
	if _, err := s.fs.Stat(dir + "/"); err != nil {
		return s.fail(1, "cd: %s: %s", dir, vfs.Reason(err))
	}
	s.fs = s.fs.In(dir)
	s.setText("PWD", s.fs.Dir())
	return 0
}

func (s *shell) umask(args []string) int {
	if len(args) == 0 {
		return s.print("umask", fmt.Sprintf("%04o\n", s.fs.Umask()))
	}
	mask, err := strconv.ParseUint(args[0], 8, 9)
	if err != nil {
		return s.fail(1, "umask: %s: octal number out of range", args[0])
	}
	s.fs = s.fs.WithUmask(fs.FileMode(mask))
	return 0
}

func (s *shell) echo(args []string) int {
	end, escapes := "\n", false
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
	}
	output := strings.Join(args, " ") + end
	if escapes {
		output, _, _ = expand.Format(nil, "%b", []string{output}) // %b takes any text
	}
	return s.print("echo", output)
}

func (s *shell) printf(args []string) int {
	o, ok := s.flags("printf", args, "v=")
	if !ok || len(o.Args) == 0 {
		return s.fail(2, "printf: usage: printf [-v var] format [arguments]")
	}
	var output strings.Builder
	for rest := o.Args[1:]; ; {
		piece, used, err := expand.Format(nil, o.Args[0], rest)
		if err != nil {
			return s.fail(1, "printf: %v", err)
		}
		output.WriteString(piece)
		if rest = rest[used:]; used == 0 || len(rest) == 0 {
			break
		}
	}
	if o.Has("v") {
		s.setText(o.Value("v"), output.String())
		return 0
	}
	return s.print("printf", output.String())
}

// readLine takes one byte at a time, so that the rest stays for the next reader.
func readLine(r io.Reader, delimiter byte) (line string, whole bool) {
	var read []byte
	for next := make([]byte, 1); ; read = append(read, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == delimiter {
			return string(read), err == nil
		}
	}
}

// patient reads until its context ends.
type patient struct {
	file *proc.File
	ctx  context.Context
}

func (p patient) Read(data []byte) (int, error) {
	if err := p.file.Await(p.ctx); err != nil {
		return 0, err
	}
	return p.file.Read(data)
}

func (s *shell) read(args []string) int {
	o, ok := s.flags("read", args, "r a= d= u= t=")
	if !ok {
		return 2
	}
	fd, err := strconv.Atoi(o.Or("u", "0"))
	seconds, notNumber := strconv.ParseFloat(o.Or("t", "0"), 64)
	if err != nil || notNumber != nil || slices.ContainsFunc(o.Args, func(name string) bool { return !syntax.ValidName(name) }) {
		return s.fail(1, "read: invalid descriptor, timeout or identifier")
	}
	input := patient{s.files[fd], s.ctx}
	// The limit is in real time, since the writer may be outside the lab.
	if o.Has("t") {
		var cancel context.CancelFunc
		input.ctx, cancel = context.WithTimeout(s.ctx, time.Duration(seconds*float64(time.Second)))
		defer cancel()
	}
	delimiter := cmp.Or(o.Or("d", "\n"), "\x00")[0]
	line, whole := readLine(input, delimiter)
	for whole && !o.Has("r") && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
		var more string
		more, whole = readLine(input, delimiter)
		line = line[:len(line)-1] + more
	}
	switch {
	case o.Has("a"):
		s.set(o.Value("a"), expand.Variable{Set: true, Kind: expand.Indexed, List: expand.ReadFields(s.expansion(), line, -1, o.Has("r"))})
	case len(o.Args) == 0:
		s.setText("REPLY", line)
	default:
		values := append(expand.ReadFields(s.expansion(), line, len(o.Args), o.Has("r")), make([]string, len(o.Args))...)
		for i, name := range o.Args {
			s.setText(name, values[i])
		}
	}
	if !whole && input.ctx.Err() != nil {
		return 128 + int(proc.ALRM)
	}
	return statusOf(whole)
}
