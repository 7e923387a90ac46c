//go:build linux

package docker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const runOptions = "+name= rm d|detach privileged net= security-opt= entrypoint= e|env= v|volume="

// Status is the exit status of a container's command.
type Status int

func (s Status) Error() string { return fmt.Sprint("exit status ", int(s)) }

// run shows a container's output once that has ended.
func run(o *getopt.Options) error {
	spec, err := specOf(o)
	if err == nil {
		err = Ensure(spec.Image)
	}
	if err != nil {
		return err
	}
	container, err := Run(spec)
	if err != nil {
		return err
	}
	if o.Has("d") {
		fmt.Println(container.ID)
		return nil
	}
	code, waitErr := call[int]("Wait", container.ID)
	err = errors.Join(waitErr, container.copyLog(os.Stdout))
	if o.Has("rm") {
		err = errors.Join(err, container.Remove())
	}
	if err == nil && code != 0 {
		return Status(code)
	}
	return err
}

func specOf(o *getopt.Options) (Spec, error) {
	spec := Spec{Name: cmp.Or(o.Value("name"), rand.Text()), Image: o.Args[0], Args: o.Args[1:], Env: o.Values("e"), NoNetwork: o.Value("net") == "none"}
	if o.Has("entrypoint") {
		spec.Command = []string{o.Value("entrypoint")}
	}
	for _, volume := range o.Values("v") {
		source, rest, bound := strings.Cut(volume, ":")
		if !bound {
			return spec, fmt.Errorf("the stand-in has no anonymous volumes, such as %s", volume)
		}
		target, options, _ := strings.Cut(rest, ":")
		spec.Mounts = append(spec.Mounts, vfs.Mount{Source: source, Target: target, ReadOnly: slices.Contains(strings.Split(options, ","), "ro")})
	}
	return spec, nil
}

func (c Container) copyLog(to io.Writer) error {
	content, err := os.ReadFile(c.logFile())
	if err == nil {
		_, err = to.Write(content)
	}
	return err
}
