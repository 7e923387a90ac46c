package docker

import (
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// CRIOSocket is where CRI-O listens.
const CRIOSocket = "/var/run/crio/crio.sock"

const (
	crioStorage = "/var/lib/containers/storage"
	// crioIndex stands for all that the storage holds.
	crioIndex = crioStorage + "/overlay-images/images.json"
	crioMount = "overlay " + crioStorage + "/overlay xfs rw 0 0\n"
)

var pauseSetting = regexp.MustCompile(`(?m)^pause_image = "([^"]+)"$`)

// CRIO is a host's second engine. Its containers outlive its daemon.
type CRIO struct {
	*Engine
	pause string

	indexing sync.Mutex
}

// NewCRIO registers the daemon as "crio", and the commands "crictl" and "runc".
func NewCRIO(kernel *proc.Kernel, registry Registry, base []vfs.Entry) *CRIO {
	down := errors.New("failed to connect: dial unix " + CRIOSocket + ": connect: no such file or directory")
	c := &CRIO{Engine: &Engine{kernel: kernel, registry: registry, base: base, down: down, images: map[string]*Image{}}}
	c.restocked = c.writeIndex
	kernel.Register("crio", c.serve)
	kernel.Register("crictl", proc.Abrupt(c.crictl))
	kernel.Register("runc", proc.Abrupt(c.runc))
	return c
}

// PauseImage is the sandboxes' image, as the daemon read it when it started.
func (c *CRIO) PauseImage() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pause
}

func (c *CRIO) serve(p *proc.Process) int {
	config, _ := p.FS.ReadFile("/etc/crio/crio.conf") // without it, the defaults hold
	mounts, _ := p.FS.ReadFile("/proc/mounts")        // the lab lists no other mounts
	wiped := !p.FS.Exists(crioIndex)
	err := p.FS.Put(vfs.File(crioIndex, 0o600, "[]\n"), vfs.Dir(crioStorage+"/overlay", 0o700),
		vfs.File("/proc/mounts", 0o644, strings.ReplaceAll(string(mounts), crioMount, "")+crioMount))
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	c.mu.Lock()
	if c.daemon, c.pause = p, "kubernetes/pause"; wiped {
		clear(c.images)
	}
	if match := pauseSetting.FindSubmatch(config); match != nil {
		c.pause = string(match[1])
	}
	c.mu.Unlock()
	c.writeIndex()
	return proc.Daemon(p)
}

// writeIndex lists the images as containers/storage does. Each has a manifest's digest, however it came there.
func (c *CRIO) writeIndex() {
	c.indexing.Lock()
	defer c.indexing.Unlock()
	if !c.kernel.FS.Exists(crioIndex) {
		return
	}
	index := []object{}
	for _, name := range c.Images() {
		if image := c.Image(name); image != nil {
			index = append(index, object{"id": image.ID, "names": []string{name}, "big-data-digests": object{"manifest": image.Digest}})
		}
	}
	text, _ := json.Marshal(index)                                // plain values always encode
	_ = c.kernel.FS.Put(vfs.File(crioIndex, 0o600, string(text))) // a full disk keeps the old index
}

func isSandbox(c *Container) bool { return c.Spec.Labels["io.kubernetes.container.name"] == "POD" }

var crictlCommands = map[string]subcommand{
	"pull":     {"", 1, (*call).pullAsDaemon},
	"pods":     {"l|latest q|quiet label=", 0, func(c *call) int { return c.listIDs(true) }},
	"ps":       {"a|all l|latest q|quiet label=", 0, func(c *call) int { return c.listIDs(false) }},
	"inspectp": {"", 1, (*call).inspectSandbox},
	"inspecti": {"", 1, (*call).inspectImage},
	"logs":     {"f|follow tail=", 1, (*call).logs},
	"exec":     {"+i|interactive", 2, (*call).exec},
	"stop":     {"t|timeout=", 1, (*call).stopAll},
	"stopp":    {"", 1, (*call).kill},
}

// crictl is that of Kubernetes 1.10, and speaks a version of the interface that CRI-O 1.9 lacks.
func (c *CRIO) crictl(p *proc.Process) int {
	name := append(p.Args, "")[1]
	command, known := crictlCommands[name]
	if !known {
		return p.Complain(3, "No help topic for '%s'", name)
	}
	config, _ := p.FS.ReadFile("/etc/crictl.yaml") // without it, the endpoint is the kubelet's shim for Docker
	o, err := getopt.Parse(p.Args[2:], command.options)
	switch {
	case err != nil || len(o.Args) < command.minArgs:
		return p.Complain(1, "Incorrect Usage.")
	case !strings.Contains(string(config), CRIOSocket):
		return p.Fail(1, "failed to connect: dial unix /var/run/dockershim.sock: connect: no such file or directory")
	case !c.Running():
		return p.Fail(1, "%v", c.down)
	case strings.HasPrefix(c.Version(), "1.9."):
		return p.Fail(1, "rpc error: code = Unimplemented desc = unknown service runtime.v1alpha2.RuntimeService")
	}
	return command.run(&call{c.Engine, o, p})
}

// pullAsDaemon uses root's logins, whoever asks.
func (c *call) pullAsDaemon() int {
	logins, _ := c.kernel.FS.ReadFile("/root/.docker/config.json") // without it, pulls are anonymous
	if err := c.download(c.Args[0], logins); err != nil {
		return c.p.Fail(1, "pulling image failed: %v", err)
	}
	c.p.Println("Image is update to date for", Normalize(c.Args[0]))
	return 0
}

func (c *call) listIDs(sandboxes bool) int {
	var filters []string
	for _, label := range c.Values("label") {
		filters = append(filters, "label="+label)
	}
	for _, container := range slices.Backward(c.Containers()) {
		if ok, _ := container.passes(filters); ok && isSandbox(container) == sandboxes && (sandboxes || container.Running() || c.Has("a", "l")) {
			if c.p.Println(container.ID); c.Has("l") {
				break
			}
		}
	}
	return 0
}

func printJSON(p *proc.Process, document object) int {
	text, _ := json.MarshalIndent(document, "", "  ") // plain values always encode
	p.Printf("%s\n", text)
	return 0
}

func (c *call) inspectSandbox() int {
	return c.each(c.Args, func(sandbox *Container, _ string) int {
		return printJSON(c.p, object{"status": object{"id": sandbox.ID, "labels": sandbox.Spec.Labels}})
	})
}

func (c *call) inspectImage() int {
	image := c.Image(c.Args[0])
	if image == nil {
		return c.p.Fail(1, "no such image %q present", c.Args[0])
	}
	tags, digests := c.namesOf(image)
	return printJSON(c.p, object{"status": object{"id": image.ID, "repoTags": tags, "repoDigests": digests}})
}

// runc needs no daemon.
func (c *CRIO) runc(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "q|quiet f|force")
	if err != nil || len(o.Args) == 0 {
		return p.Complain(1, "Incorrect Usage.")
	}
	if o.Args[0] == "list" {
		for _, container := range c.Containers() {
			p.Println(container.ID)
		}
		return 0
	}
	container := (&call{c.Engine, o, p}).container(append(o.Args, "")[1])
	switch verb := o.Args[0]; {
	case container == nil:
		return p.Complain(1, "container does not exist")
	case verb == "state":
		kind := map[bool]string{false: "container", true: "sandbox"}[isSandbox(container)]
		return printJSON(p, object{"id": container.ID, "status": strings.Replace(container.state(), "exited", "stopped", 1), "bundle": path.Join("/run/containers/storage", container.ID),
			"annotations": object{"io.kubernetes.cri-o.ContainerType": kind, "io.kubernetes.cri-o.Name": container.Spec.Name}})
	case verb == "kill" && container.Running():
		container.stop(p.Actor(), defaultGrace)
	case verb == "delete" && (o.Has("f") || !container.Running()):
		c.remove(p.Actor(), container)
	default:
		return p.Complain(1, "cannot %s a container that is %s", verb, container.state())
	}
	return 0
}
