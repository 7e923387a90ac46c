package docker

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const runOptions = "+name= rm privileged net= pid= security-opt= entrypoint= e|env= env-file= v|volume="

// run stays in the foreground. It shows the container's output once that has ended.
func (c *call) run() int {
	spec := Spec{Name: c.Value("name"), Image: c.Args[0], Args: c.Args[1:], HostPID: c.Value("pid") == "host"}
	if c.Has("entrypoint") {
		spec.Command = []string{c.Value("entrypoint")}
	}
	for _, file := range c.Values("env-file") {
		content, err := c.p.FS.ReadFile(file)
		if err != nil {
			return c.p.Fail(usageError, "%v", err)
		}
		// Unlike systemd, Docker takes quotes for text.
		spec.Env = append(spec.Env, slices.DeleteFunc(strings.Split(string(content), "\n"), func(line string) bool { return !strings.Contains(line, "=") || line[0] == '#' })...)
	}
	spec.Env = append(spec.Env, c.Values("e")...)
	for _, volume := range c.Values("v") {
		parts := append(strings.Split(volume, ":"), "")
		if len(parts) < 3 {
			return c.p.Fail(usageError, "the lab has no anonymous volumes, such as %s", volume)
		}
		spec.Mounts = append(spec.Mounts, vfs.Mount{Source: parts[0], Target: parts[1], ReadOnly: slices.Contains(strings.Split(parts[2], ","), "ro")})
	}
	if spec.Name != "" && c.container(spec.Name) != nil {
		return c.p.Fail(usageError, "Error response from daemon: Conflict. The container name %q is already in use.", "/"+spec.Name)
	}
	if c.Image(spec.Image) == nil {
		if err := c.pull(c.p.Actor(), spec.Image, c.loginFile()); err != nil {
			return c.p.Fail(usageError, "%v", err)
		}
	}
	container, err := c.Run(spec)
	if err != nil {
		return c.p.Fail(usageError, "Error response from daemon: %v", err)
	}
	<-container.Done()
	c.p.Printf("%s", container.Logs())
	if c.Has("rm") {
		c.Remove(container)
	}
	return container.ExitCode()
}
