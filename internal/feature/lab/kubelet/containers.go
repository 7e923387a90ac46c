package kubelet

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

// The pause before a container's next try doubles between these bounds, in simulated time.
const (
	firstBackOff = 10 * time.Second
	lastBackOff  = 5 * time.Minute
)

// container is one container of a pod, through all its restarts.
type container struct {
	containerSpec
	// current is running or was when last seen; previous is kept for its log, as the real one is.
	current, previous *docker.Container
	started           time.Time
	ready             bool
	starts            int
	waiting, message  string
	// imageID is that of the image which it last started from.
	imageID string

	backOff  time.Duration
	retry    time.Time
	probed   time.Time
	failures int
}

func (c *container) status() map[string]any {
	status := map[string]any{
		"name": c.Name, "image": c.Image, "imageID": c.imageID, "ready": c.ready, "restartCount": max(c.starts-1, 0),
		"state": map[string]any{"running": map[string]any{"startedAt": timestamp(c.started)}},
	}
	if c.waiting != "" {
		status["state"] = map[string]any{"waiting": map[string]any{"reason": c.waiting, "message": c.message}}
	}
	if c.current != nil {
		status["containerID"] = "docker://" + c.current.ID
	}
	if c.previous != nil {
		status["lastState"] = map[string]any{"terminated": map[string]any{"exitCode": c.previous.ExitCode()}}
	}
	return status
}

// wait puts the container's next try off.
func (k *kubelet) wait(c *container, reason, message string) {
	c.backOff = min(max(2*c.backOff, firstBackOff), lastBackOff)
	c.retry, c.ready, c.waiting, c.message = k.after(time.Now(), c.backOff), false, reason, message
	k.passed(c.retry)
	k.say("Error syncing container %s: %s: %s", c.Name, reason, message)
}

// pull has the image on the host, or leaves the container waiting for it.
func (k *kubelet) pull(c *container, image string) bool {
	switch {
	case !k.passed(c.retry):
	case strings.TrimSpace(image) == "":
		k.wait(c, "InvalidImageName", fmt.Sprintf("couldn't parse image reference %q", image))
	case k.runtime().Image(image) != nil:
		return true
	default:
		err := k.runtime().Pull(image, k.loginFile())
		if err == nil {
			return true
		}
		k.wait(c, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: %v", image, err))
	}
	return false
}

func (k *kubelet) runContainers(p *pod) {
	// Stopping the sandbox is how a static pod is restarted.
	sandboxLost := p.sandbox != nil && !p.sandbox.Running()
	for _, c := range p.containers {
		if c.current != nil && sandboxLost {
			k.stopContainer(p, c)
			c.backOff = 0
		}
		if c.current != nil && !c.current.Running() {
			k.bury(c)
		}
	}
	if sandboxLost {
		k.remove(p.sandbox)
		p.sandbox = nil
	}
	for _, c := range p.containers {
		if c.current == nil && (c.starts == 0 || p.spec.RestartPolicy != "Never") && k.passed(c.retry) && k.haveSandbox(p, c) && k.pull(c, c.Image) {
			if err := k.startContainer(p, c); err != nil {
				k.wait(c, "RunContainerError", err.Error())
			}
		}
		if c.current != nil {
			k.probe(p, c)
		}
	}
}

func (k *kubelet) bury(c *container) {
	k.remove(c.previous)
	c.previous, c.current = c.current, nil
	if time.Now().After(k.after(c.started, 2*lastBackOff)) {
		c.backOff = 0
	}
	k.wait(c, "CrashLoopBackOff", fmt.Sprintf("Back-off restarting container %s, which exited with %d", c.Name, c.previous.ExitCode()))
}

func (k *kubelet) remove(c *docker.Container) {
	if c != nil {
		k.runtime().Remove(c)
	}
}

func (k *kubelet) haveSandbox(p *pod, waiter *container) bool {
	image := k.sandboxImage()
	if p.sandbox == nil && k.pull(waiter, image) {
		spec := p.dockerSpec("POD", image, p.sandboxes)
		maps.Copy(spec.Labels, p.object.Labels())
		spec.Labels["io.kubernetes.docker.type"] = "podsandbox"
		var err error
		if p.sandbox, err = k.runtime().Run(spec); err != nil {
			k.wait(waiter, "ContainerCreating", "Failed create pod sandbox: "+err.Error())
		}
		p.sandboxes++
	}
	return p.sandbox != nil
}

func (p *pod) dockerSpec(name, image string, attempt int) docker.Spec {
	o := p.object
	return docker.Spec{
		Name: fmt.Sprintf("k8s_%s_%s_%s_%s_%d", name, o.Name(), o.Namespace(), o.UID(), attempt), Image: image,
		Labels: map[string]string{
			"io.kubernetes.container.name": name, "io.kubernetes.docker.type": "container",
			"io.kubernetes.pod.name": o.Name(), "io.kubernetes.pod.namespace": o.Namespace(), "io.kubernetes.pod.uid": o.UID(),
		},
	}
}

func (k *kubelet) startContainer(p *pod, c *container) (err error) {
	spec := p.dockerSpec(c.Name, c.Image, c.starts)
	if spec.Mounts, err = k.mounts(p, c); err != nil {
		return err
	}
	fields := map[string]string{
		"spec.nodeName": k.name, "metadata.name": p.object.Name(), "metadata.namespace": p.object.Namespace(),
		"status.hostIP": k.Host.IP, "status.podIP": p.ip,
	}
	env := map[string]string{}
	for _, v := range c.Env {
		env[v.Name] = expand([]string{v.Value}, env)[0] + fields[v.ValueFrom.FieldRef.FieldPath]
		spec.Env = append(spec.Env, v.Name+"="+env[v.Name])
	}
	spec.Command, spec.Args, spec.Dir, spec.HostPID = expand(c.Command, env), expand(c.Args, env), c.WorkingDir, p.spec.HostPID
	if c.current, err = k.runtime().Run(spec); err != nil {
		return err
	}
	k.running.Store(p.object.Key(), c.current)
	c.starts++
	c.imageID = k.runtime().ImageID(c.Image)
	c.started, c.probed, c.failures, c.waiting, c.message = time.Now(), time.Now(), 0, "", ""
	return nil
}

func (k *kubelet) stopContainer(p *pod, c *container) {
	if hook := c.Lifecycle.PreStop; hook != nil && hook.Exec != nil && c.current.Running() {
		k.execute(c, hook.Exec.Command)
	}
	grace := 30
	if seconds := p.spec.TerminationGracePeriodSeconds; seconds != nil {
		grace = *seconds
	}
	c.current.Stop(time.Duration(grace) * time.Second)
}

func (k *kubelet) stopContainers(p *pod) {
	defer close(p.stopped)
	if p.stopServing != nil {
		p.stopServing()
	}
	for _, c := range p.containers {
		if c.current != nil {
			k.stopContainer(p, c)
		}
		k.remove(c.current)
		k.remove(c.previous)
	}
	if p.sandbox != nil {
		p.sandbox.Stop(0)
		k.remove(p.sandbox)
	}
	_ = k.p.FS.RemoveAll(k.podDir(p)) // a leftover harms nothing
}
