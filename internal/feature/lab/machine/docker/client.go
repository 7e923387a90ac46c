package docker

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// usageError is the client's status for a bad command line.
const usageError = 125

type call struct {
	*Engine
	*getopt.Options
	p *proc.Process
}

type subcommand struct {
	options string
	minArgs int
	run     func(*call) int
}

var subcommands = map[string]subcommand{
	"pull":    {"", 1, (*call).pullImage},
	"images":  {"q|quiet a|all no-trunc format=", 0, (*call).listImages},
	"inspect": {"f|format= type=", 1, (*call).inspect},
	"ps":      {"a|all q|quiet l|latest n|last= no-trunc f|filter= format=", 0, (*call).ps},
	"logs":    {"f|follow tail=", 1, (*call).logs},
	"stop":    {"t|time=", 1, (*call).stopAll},
	"kill":    {"", 1, (*call).kill},
	"wait":    {"", 1, (*call).wait},
	"rm":      {"f|force v|volumes", 1, (*call).rm},
	"rmi":     {"f|force", 1, (*call).rmi},
	"exec":    {"+i|interactive e|env=", 2, (*call).exec},
	"run":     {runOptions, 1, (*call).run},
	"version": {"f|format=", 0, (*call).version},
	"info":    {"f|format=", 0, (*call).info},
}

func (e *Engine) client(p *proc.Process) int {
	global, err := getopt.Parse(p.Args[1:], "+config= v|version")
	switch {
	case err != nil:
		return p.Fail(usageError, "%v", err)
	case global.Has("v"):
		p.Printf("Docker version %[1]s, build lab/%[1]s\n", p.Version)
		return 0
	case len(global.Args) == 0:
		return p.Complain(1, "Usage:\tdocker COMMAND")
	}
	name, args := global.Args[0], global.Args[1:]
	if name == "image" && len(args) > 0 && args[0] == "inspect" {
		name, args = "inspect", append([]string{"--type=image"}, args[1:]...)
	}
	command, known := subcommands[name]
	if !known {
		return p.Fail(1, "'%s' is not a docker command.", name)
	}
	o, err := getopt.Parse(args, command.options)
	switch {
	case err != nil:
		return p.Fail(usageError, "%v", err)
	case len(o.Args) < command.minArgs:
		return p.Complain(1, `"docker %s" requires at least %d argument(s).`, name, command.minArgs)
	case !e.Running():
		return p.Complain(1, "%v", ErrNotRunning)
	}
	return command.run(&call{e, o, p})
}

func (c *call) pullImage() int {
	if len(c.Args) > 1 {
		return c.p.Complain(1, `"docker pull" requires exactly 1 argument(s).`)
	}
	before := c.Image(c.Args[0])
	if err := c.download(c.Args[0], c.loginFile()); err != nil {
		return c.p.Complain(1, "%v", err)
	}
	status := "Downloaded newer image for"
	if after := c.Image(c.Args[0]); before != nil && after != nil && before.ID == after.ID {
		status = "Image is up to date for"
	}
	c.p.Printf("Status: %s %s\n", status, Normalize(c.Args[0]))
	return 0
}

func (c *call) loginFile() []byte {
	content, _ := c.p.FS.ReadFile(cmp.Or(c.p.Getenv("HOME"), "/root") + "/.docker/config.json") // without it, pulls are anonymous
	return content
}

func (c *call) container(reference string) *Container {
	for _, container := range slices.Backward(c.Containers()) {
		if container.Spec.Name == reference || (reference != "" && strings.HasPrefix(container.ID, reference)) {
			return container
		}
	}
	return nil
}

func (c *call) each(references []string, act func(*Container, string) int) (code int) {
	for _, reference := range references {
		if container := c.container(reference); container == nil {
			code = c.p.Complain(1, "Error response from daemon: No such container: %s", reference)
		} else {
			code = max(code, act(container, reference))
		}
	}
	return code
}

func (c *call) logs() int {
	return c.each(c.Args[:1], func(container *Container, _ string) int {
		lines := slices.Collect(strings.Lines(container.Logs()))
		shown := len(strings.Join(lines, ""))
		if count, err := strconv.Atoi(c.Value("tail")); err == nil && count >= 0 {
			lines = lines[max(0, len(lines)-count):]
		}
		c.p.Printf("%s", strings.Join(lines, ""))
		for running := c.Has("f"); running && c.p.Group.Poll(c.p.Context(), time.Minute); {
			running = container.Running()
			text := container.Logs()
			c.p.Printf("%s", text[min(shown, len(text)):])
			shown = len(text)
		}
		return 0
	})
}

func (c *call) stopAll() int {
	seconds, err := strconv.Atoi(c.Or("t", "10"))
	if err != nil {
		return c.p.Fail(usageError, "invalid argument %q for --time", c.Value("t"))
	}
	return c.stopEach(time.Duration(seconds) * time.Second)
}

func (c *call) kill() int { return c.stopEach(0) }

func (c *call) stopEach(grace time.Duration) int {
	return c.each(c.Args, func(container *Container, reference string) int {
		container.stop(c.p.Actor(), grace)
		c.p.Println(reference)
		return 0
	})
}

func (c *call) wait() int {
	return c.each(c.Args, func(container *Container, _ string) int {
		<-container.Done()
		c.p.Println(container.ExitCode())
		return 0
	})
}

func (c *call) rm() int {
	return c.each(c.Args, func(container *Container, reference string) int {
		if container.Running() && !c.Has("f") {
			return c.p.Complain(1, "Error response from daemon: You cannot remove a running container %s.", container.ID)
		}
		c.remove(c.p.Actor(), container)
		c.p.Println(reference)
		return 0
	})
}

// rmi takes images by name. Forced, it takes the name from one that containers use, and they keep their files.
func (c *call) rmi() (code int) {
	for _, reference := range c.Args {
		name := Normalize(reference)
		switch used := slices.ContainsFunc(c.Containers(), func(container *Container) bool { return Normalize(container.Spec.Image) == name }); {
		case c.Image(name) == nil:
			code = c.p.Complain(1, "Error response from daemon: No such image: %s", reference)
		case used && !c.Has("f"):
			code = c.p.Complain(1, "Error response from daemon: conflict: unable to remove repository reference %q (must force)", reference)
		default:
			c.untag(c.p.Actor(), name)
			c.p.Println("Untagged:", name)
		}
	}
	return code
}

func (c *call) exec() int {
	return c.each(c.Args[:1], func(container *Container, _ string) int {
		if !container.Running() {
			return c.p.Complain(1, "Error response from daemon: Container %s is not running", container.ID)
		}
		if container.cannotExec() {
			return c.p.Complain(126, "%s", execFailure)
		}
		spec := container.process(c.Args[1:])
		spec.Env, spec.Stdout, spec.Stderr = slices.Concat(spec.Env, c.Values("e")), c.p.Stdout, c.p.Stderr
		if c.Has("i") {
			spec.Stdin = c.p.Stdin
		}
		child, err := c.kernel.Start(spec)
		if err != nil {
			return c.p.Complain(126, "rpc error: code = 2 desc = oci runtime error: exec failed: %q: %s", c.Args[1], vfs.Reason(err))
		}
		return child.Wait()
	})
}

// pullTime is the nominal time for each image.
const pullTime = 20 * time.Second

func (c *call) download(image string, loginFile []byte) error {
	if c.Image(image) == nil && !c.p.Work(pullTime) {
		return c.p.Context().Err()
	}
	return c.pull(c.p.Actor(), image, loginFile)
}
