// Package docker is the container engine of a simulated host, with a Docker 1.13 client.
package docker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// ErrNotRunning means that the daemon is stopped.
var ErrNotRunning = errors.New("Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?") //nolint:staticcheck // docker's words

// Image is what a container starts from, on top of the engine's base files.
type Image struct {
	Name string
	// ID is that of its configuration, in hex, and Digest that of its manifest.
	ID, Digest      string
	Files           []vfs.Entry
	Env             []string
	Entrypoint, Cmd []string
	Labels          map[string]string
}

// Registry stands for every image registry that a host can reach.
type Registry interface {
	// Pull is given a name as Normalize spells it.
	Pull(name string) (*Image, error)
}

// Normalize spells an image name in full, with registry and tag.
func Normalize(name string) string {
	first, _, nested := strings.Cut(name, "/")
	if !nested || (!strings.ContainsAny(first, ".:") && first != "localhost") {
		name = "docker.io/" + name
	}
	if !strings.ContainsAny(name[strings.LastIndex(name, "/"):], ":@") {
		name += ":latest"
	}
	return name
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Engine is a host's images and containers.
type Engine struct {
	kernel   *proc.Kernel
	registry Registry
	base     []vfs.Entry
	// down is the error of a daemon that is stopped.
	down error
	// pullable comes before an image's digest in a container's status.
	pullable string
	// restocked is called once an image has come or gone. It may be nil.
	restocked func()

	mu         sync.Mutex
	daemon     *proc.Process
	images     map[string]*Image
	containers []*Container // oldest first
	created    int
	transit    []func(*Image) error
	withheld   func(image string) bool
}

// New returns an engine whose containers all have the base files. It registers
// the client as "docker" and the daemon, which a unit must run, as "dockerd".
func New(kernel *proc.Kernel, registry Registry, base []vfs.Entry) *Engine {
	e := &Engine{kernel: kernel, registry: registry, base: base, down: ErrNotRunning, pullable: "docker-pullable://", images: map[string]*Image{}}
	kernel.Register("docker", proc.Abrupt(e.client))
	kernel.Register("dockerd", e.serve)
	return e
}

func (e *Engine) serve(p *proc.Process) int {
	e.mu.Lock()
	e.daemon = p
	e.mu.Unlock()
	proc.Daemon(p)
	var stopping sync.WaitGroup
	for _, c := range e.Containers() {
		stopping.Go(func() { c.Stop(defaultGrace) })
	}
	stopping.Wait()
	return 0
}

// Running reports whether the daemon is up.
func (e *Engine) Running() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.running()
}

// Version is the running daemon's, or empty.
func (e *Engine) Version() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.running() {
		return ""
	}
	return e.daemon.Version
}

// Busy reports whether the daemon or any of its containers runs.
func (e *Engine) Busy() bool {
	return e.Running() || slices.ContainsFunc(e.Containers(), (*Container).Running)
}

func (e *Engine) running() bool { return e.daemon != nil && e.daemon.Context().Err() == nil }

// Cache puts an image in the store, as a pull of its name once did.
func (e *Engine) Cache(image *Image) { e.store(event.Actor{}, Normalize(image.Name), image) }

func (e *Engine) store(by event.Actor, name string, image *Image) {
	e.mu.Lock()
	e.images[name], e.images[image.RepoDigest()] = image, image
	e.mu.Unlock()
	e.publishImage("pull", name, by)
}

func (e *Engine) publishImage(op, name string, by event.Actor) {
	if e.restocked != nil {
		e.restocked()
	}
	e.kernel.Events.Publish(event.Change{Kind: event.Image, Op: op, Name: name, By: by})
}

// Pull fetches an image from the registry, with the logins of a config.json.
func (e *Engine) Pull(name string, loginFile []byte) error {
	return e.pull(event.Actor{}, name, loginFile)
}

func (e *Engine) pull(by event.Actor, name string, loginFile []byte) error {
	if !e.Running() {
		return e.down
	}
	if name = Normalize(name); e.registry == nil {
		return fmt.Errorf("no registry serves %s", name)
	}
	if err := e.authorize(name, loginFile); err != nil {
		return err
	}
	image, err := e.find(name)
	if err != nil {
		return err
	}
	e.mu.Lock()
	transit := e.transit
	e.mu.Unlock()
	for _, meddle := range transit {
		if err := meddle(image); err != nil {
			return err
		}
	}
	e.store(by, name, image)
	return nil
}

// InTransit lets meddle change each image on its way from the registry, or fail its pull.
func (e *Engine) InTransit(meddle func(*Image) error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.transit = append(e.transit, meddle)
}

// untag takes an image's digests away with its last tag.
func (e *Engine) untag(by event.Actor, name string) {
	tags, digests := e.namesOf(e.Image(name))
	e.mu.Lock()
	delete(e.images, name)
	if slices.Equal(tags, []string{name}) {
		maps.DeleteFunc(e.images, func(other string, _ *Image) bool { return slices.Contains(digests, other) })
	}
	e.mu.Unlock()
	e.publishImage("remove", name, by)
}

// Image returns an image in the store, or nil.
func (e *Engine) Image(name string) *Image {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.images[Normalize(name)]
}

// Images lists the tags in the store, and the digest of each image that has none.
func (e *Engine) Images() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	tagged := map[string]bool{}
	for name, image := range e.images {
		tagged[image.ID] = tagged[image.ID] || !byDigest(name)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.images)), func(name string) bool { return byDigest(name) && tagged[e.images[name].ID] })
}

// Containers lists running and exited containers, oldest first.
func (e *Engine) Containers() []*Container {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.containers)
}

// Remove kills a container if it runs, and forgets it.
func (e *Engine) Remove(c *Container) { e.remove(event.Actor{}, c) }

func (e *Engine) remove(by event.Actor, c *Container) {
	c.stop(by, 0)
	e.mu.Lock()
	e.containers = slices.DeleteFunc(e.containers, func(other *Container) bool { return other == c })
	e.mu.Unlock()
	e.kernel.Events.Publish(event.Change{Kind: event.Container, Op: "remove", Name: c.Spec.Name, By: by})
}
