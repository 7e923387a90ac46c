//go:build linux

package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
)

// The commands that okdup and openshift-ansible's scripts use, with Docker 1.13's options.
var commands = map[string]struct {
	options  string
	operands int
	run      func(*getopt.Options) error
}{
	"pull":    {"", 1, func(o *getopt.Options) error { return do("Pull", o.Args[0]) }},
	"run":     {runOptions, 1, run},
	"inspect": {"type= f|format=", 1, inspect},
	"ps":      {"a|all q|quiet l|latest f|filter= format=", 0, ps},
	"logs":    {"tail=", 1, onContainer(logs)},
	"stop":    {"t|time=", 1, onEach(stop)},
	"kill":    {"", 1, onEach(func(c Container, _ *getopt.Options) error { return c.Stop(0) })},
	"rm":      {"f|force v|volumes", 1, onEach(remove)},
	"wait":    {"", 1, onEach(wait)},
	"exec":    {"+i|interactive", 2, onContainer(execute)},
}

// Command is the docker program. A command in a container that fails gives its Status.
func Command(args []string) error {
	if len(args) == 0 || commands[args[0]].run == nil {
		return fmt.Errorf("the stand-in has no command %q", strings.Join(args, " "))
	}
	command := commands[args[0]]
	options, err := getopt.Parse(args[1:], command.options)
	if err != nil {
		return err
	}
	if len(options.Args) < command.operands {
		return fmt.Errorf(`"docker %s" requires at least %d argument(s)`, args[0], command.operands)
	}
	return command.run(options)
}

func inspect(o *getopt.Options) error {
	if o.Value("type") != "image" {
		return errors.New("the stand-in inspects only with --type=image")
	}
	format, err := template.New("").Parse(o.Or("f", `[{"Id": "{{.Id}}"}]`) + "\n")
	if err != nil {
		return err
	}
	for _, name := range o.Args {
		image, err := call[Stored]("Inspect", name)
		if err != nil {
			return err
		}
		if err := format.Execute(os.Stdout, map[string]any{"Id": image.ID, "RepoDigests": []string{image.RepoDigest}}); err != nil {
			return err
		}
	}
	return nil
}

func onContainer(run func(Container, *getopt.Options) error) func(*getopt.Options) error {
	return func(o *getopt.Options) error {
		all, err := List()
		if err != nil {
			return err
		}
		for _, c := range all {
			if c.Name == o.Args[0] || o.Args[0] != "" && strings.HasPrefix(c.ID, o.Args[0]) {
				return run(c, o)
			}
		}
		return fmt.Errorf("no such container: %s", o.Args[0])
	}
}

func onEach(run func(Container, *getopt.Options) error) func(*getopt.Options) error {
	return func(o *getopt.Options) (failures error) {
		for one := *o; len(one.Args) > 0; one.Args = one.Args[1:] {
			failures = errors.Join(failures, onContainer(run)(&one))
		}
		return failures
	}
}

// row is what a --format template sees.
type row struct {
	ID, Image, Names, Status string
	labels                   map[string]string
}

func (r row) Label(name string) string { return r.labels[name] }

func ps(o *getopt.Options) error {
	all, err := List()
	if err != nil {
		return err
	}
	for _, filter := range o.Values("f") {
		label, isLabel := strings.CutPrefix(filter, "label=")
		if !isLabel {
			return fmt.Errorf("the stand-in filters only by label, not by %q", filter)
		}
		name, wanted, exact := strings.Cut(label, "=")
		all = slices.DeleteFunc(all, func(c Container) bool {
			value, has := c.Labels[name]
			return !has || exact && value != wanted
		})
	}
	if o.Has("l") {
		all = all[max(len(all)-1, 0):]
	}
	layout := "{{.ID}}  {{.Status}}  {{.Names}}  {{.Image}}"
	if o.Has("q") {
		layout = "{{.ID}}"
	}
	format, err := template.New("").Parse(o.Or("format", layout) + "\n")
	for _, c := range slices.Backward(all) {
		status := "Up " + time.Since(c.Started).Round(time.Second).String()
		if !c.Running() {
			status = fmt.Sprintf("Exited (%d)", c.ExitCode)
		}
		if err == nil && (c.Running() || o.Has("a", "l")) {
			err = format.Execute(os.Stdout, row{c.ID[:12], c.Image, c.Name, status, c.Labels})
		}
	}
	return err
}

func logs(c Container, o *getopt.Options) error {
	content, err := os.ReadFile(c.logFile())
	lines := slices.Collect(strings.Lines(string(content)))
	if count, notNumber := strconv.Atoi(o.Value("tail")); notNumber == nil && count >= 0 {
		lines = lines[max(0, len(lines)-count):]
	}
	fmt.Print(strings.Join(lines, ""))
	return err
}

func stop(c Container, o *getopt.Options) error {
	seconds, err := strconv.Atoi(o.Or("t", "10"))
	if err == nil {
		err = c.Stop(time.Duration(seconds) * time.Second)
	}
	if err == nil {
		fmt.Println(o.Args[0])
	}
	return err
}

func remove(c Container, o *getopt.Options) error {
	if c.Running() && !o.Has("f") {
		return fmt.Errorf("you cannot remove a running container %s", c.ID)
	}
	fmt.Println(o.Args[0])
	return c.Remove()
}

func wait(c Container, _ *getopt.Options) error {
	code, err := call[int]("Wait", c.ID)
	if err == nil {
		fmt.Println(code)
	}
	return err
}

func execute(c Container, o *getopt.Options) error {
	if !c.Running() || c.Idle {
		return fmt.Errorf("container %s is not running a process", c.ID)
	}
	command := c.Exec(context.Background(), o.Args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if o.Has("i") {
		command.Stdin = os.Stdin
	}
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return Status(exit.ExitCode())
	}
	return err
}
