//go:build linux

// Package docker stands in for Docker 1.13. Its containers are real processes in their own mount
// namespace and cgroup, on the host's network, which see only their image and their mounts.
package docker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/rpc"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	simulated "github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const (
	socket        = "/var/run/docker.sock"
	imagesDir     = "/var/lib/docker/images"
	containersDir = "/var/lib/docker/containers"
	// RegistryPath is where the lab's gateway serves every registry's images.
	RegistryPath = "/images"
)

// Spec describes a container.
type Spec struct {
	Name, Image string
	Labels      map[string]string
	// Idle containers stand for sandboxes and applications. They have a state, and no process.
	Idle          bool
	Command, Args []string
	Env           []string
	Dir           string
	HostPID       bool
	NoNetwork     bool
	Mounts        []vfs.Mount
}

// Container is a container's state at one moment.
type Container struct {
	Spec
	ID string
	// RepoDigest is empty for an application's image.
	RepoDigest        string
	PID               int
	Started, Finished time.Time
	ExitCode          int
}

// Running says whether the container has yet to exit.
func (c Container) Running() bool { return c.Finished.IsZero() }

func (c Container) logFile() string { return filepath.Join(containersDir, c.ID+".log") }

type container struct {
	Container
	process *os.Process
	done    chan struct{}
}

// Engine is the daemon. Its exported methods are its remote procedures.
type Engine struct {
	cgroup string

	mu         sync.Mutex
	containers []*container // oldest first
}

// Daemon is dockerd. Images outlive it; containers do not.
func Daemon(ctx context.Context) error {
	cgroup, err := system.OwnCgroup()
	if err != nil {
		return err
	}
	for _, stale := range []string{containersDir, socket} {
		if err := os.RemoveAll(stale); err != nil {
			return err
		}
	}
	if err := system.Put("/", vfs.Dir(imagesDir, 0o700), vfs.Dir(containersDir, 0o700)); err != nil {
		return err
	}
	server := rpc.NewServer()
	if err := server.Register(&Engine{cgroup: cgroup}); err != nil {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	go server.Accept(listener)
	system.NotifyReady()
	<-ctx.Done()
	return nil
}

func imageFile(name string) string {
	return filepath.Join(imagesDir, url.QueryEscape(simulated.Normalize(name)))
}

// HasImage says whether the image has been pulled.
func (e *Engine) HasImage(name string, present *bool) error {
	*present = system.Exists(imageFile(name))
	return nil
}

// Stored is an image that has been pulled.
type Stored struct{ ID, RepoDigest string }

func readImage(name string) (image simulated.Image, _ error) {
	content, err := os.ReadFile(imageFile(name))
	if err != nil || json.Unmarshal(content, &image) != nil {
		return image, fmt.Errorf("no such image: %s", name)
	}
	return image, nil
}

// Inspect fails for an image that has not been pulled.
func (e *Engine) Inspect(name string, stored *Stored) error {
	image, err := readImage(name)
	if err == nil {
		*stored = Stored{ID: "sha256:" + image.ID, RepoDigest: image.RepoDigest()}
	}
	return err
}

// Pull fetches an image, and keeps it under its digest too.
func (e *Engine) Pull(name string, _ *bool) error {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + blueprint.GatewayIP + RegistryPath + "?name=" + url.QueryEscape(simulated.Normalize(name)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	image, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s", strings.TrimSpace(string(image)))
	}
	var pulled simulated.Image
	if err := json.Unmarshal(image, &pulled); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return system.Put("/", vfs.File(imageFile(name), 0o600, string(image)), vfs.File(imageFile(pulled.RepoDigest()), 0o600, string(image)))
}

// List returns every container, oldest first.
func (e *Engine) List(_ bool, all *[]Container) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, c := range e.containers {
		*all = append(*all, c.Container)
	}
	return nil
}

// Run starts a container from an image that has been pulled.
func (e *Engine) Run(spec Spec, started *Container) error {
	image, missing := readImage(spec.Image)
	// The lab has no list of all applications, so an idle container needs no image.
	if missing != nil && !spec.Idle {
		return missing
	}
	c := &container{done: make(chan struct{}), Container: Container{Spec: spec, ID: fmt.Sprintf("%x", sha256.Sum256([]byte(rand.Text()))), Started: time.Now()}}
	if missing == nil {
		c.RepoDigest = image.RepoDigest()
	}
	c.Env = slices.Concat([]string{system.Path, "HOME=/root"}, image.Env, spec.Env)
	if err := os.WriteFile(c.logFile(), nil, 0o600); err != nil {
		return err
	}
	if !spec.Idle {
		if err := e.start(c, image); err != nil {
			return err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.containers, *started = append(e.containers, c), c.Container
	return nil
}

func (e *Engine) start(c *container, image simulated.Image) error {
	args := slices.Concat(c.Command, c.Args)
	if len(args) == 0 {
		args = image.Cmd
	}
	if len(c.Command) == 0 {
		args = slices.Concat(image.Entrypoint, args)
	}
	plan, err := json.Marshal(launch{Spec: c.Spec, Files: image.Files, Args: args})
	if err != nil {
		return err
	}
	output, err := os.OpenFile(c.logFile(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer output.Close()
	cgroup, err := system.NewCgroup(filepath.Join(e.cgroup, c.ID))
	if err != nil {
		return err
	}
	defer cgroup.Close()

	command := exec.Command(system.StandIn, InitCommand)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(string(plan)), output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWNS, UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	if !c.HostPID {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWPID
	}
	if c.NoNetwork {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	}
	if err := command.Start(); err != nil {
		return err
	}
	c.process, c.PID = command.Process, command.Process.Pid
	go func() {
		_ = command.Wait() // the status says it all
		system.Failed("Removing a container's cgroup", system.RemoveCgroup(cgroup.Name()))
		e.finish(c, exitCode(command.ProcessState))
	}()
	return nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func (e *Engine) finish(c *container, code int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if c.Running() {
		c.Finished, c.ExitCode = time.Now(), code
		close(c.done)
	}
}

func (e *Engine) find(id string) (*container, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.IndexFunc(e.containers, func(c *container) bool { return c.ID == id }); i >= 0 {
		return e.containers[i], nil
	}
	return nil, fmt.Errorf("no such container: %s", id)
}

// Stopping names a container, and how long it has between TERM and KILL.
type Stopping struct {
	ID    string
	Grace time.Duration
}

// Stop returns when the container has exited.
func (e *Engine) Stop(request Stopping, _ *bool) error {
	c, err := e.find(request.ID)
	if err != nil {
		return err
	}
	if c.Idle {
		e.finish(c, 0)
		return nil
	}
	// Both signals fail only if it has exited.
	_ = c.process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(request.Grace, func() { _ = c.process.Kill() }).Stop()
	<-c.done
	return nil
}

// Wait returns the container's status once it has exited.
func (e *Engine) Wait(id string, code *int) error {
	c, err := e.find(id)
	if err == nil {
		<-c.done
		*code = c.ExitCode
	}
	return err
}

// Remove kills a container and forgets it.
func (e *Engine) Remove(id string, _ *bool) error {
	if err := e.Stop(Stopping{ID: id}, nil); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.containers = slices.DeleteFunc(e.containers, func(c *container) bool { return c.ID == id })
	return os.Remove(Container{ID: id}.logFile())
}
