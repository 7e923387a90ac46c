//go:build linux

package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	simulated "github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/okd"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// backOff is the pause before a container that failed soon after its start is tried again. The
// real one doubles, up to five minutes.
const backOff = 10 * time.Second

// worker looks after one pod, on one goroutine at a time.
type worker struct {
	*kubelet
	uid    string
	busy   atomic.Bool
	states map[string]*state // by container name

	pod  api.Object
	spec simulated.PodSpec
}

// state is what a kubelet forgets of a container when it restarts.
type state struct {
	latest           docker.Container
	ready            bool
	waiting, message string
	retry            time.Time

	checked, probed time.Time
	failures        int
}

func (s *state) wait(reason string, err error) {
	s.waiting, s.message, s.retry = reason, err.Error(), time.Now().Add(2*time.Second)
}

// isDeployer is true of the pods in which OKD's own controllers roll a DeploymentConfig out.
func (w *worker) isDeployer() bool {
	return okd.Present() && w.pod.Labels()["openshift.io/deployer-pod-for.name"] != "" && strings.HasSuffix(w.pod.Name(), "-deploy")
}

// runsCommands is true of static pods, deployers and DaemonSets with a script. Other pods are
// applications, whose containers have only a state.
func (w *worker) runsCommands() bool {
	owner, _, _ := w.pod.Controller()
	return isStatic(w.pod) || w.isDeployer() || owner == "DaemonSet" && slices.ContainsFunc(w.spec.Containers, func(c simulated.ContainerSpec) bool { return len(c.Command) > 0 })
}

func named(containers []docker.Container, name string) []docker.Container {
	return slices.DeleteFunc(slices.Clone(containers), func(c docker.Container) bool { return c.Labels[nameLabel] != name })
}

func (w *worker) sync(ctx context.Context, pod api.Object, present []docker.Container, network error) {
	w.pod, w.spec = pod, simulated.PodSpec{}
	if system.Failed("Invalid pod "+pod.Key(), pod.Map("spec").Decode(&w.spec)) {
		return
	}
	w.makeEmptyDirs()
	sandboxErr := w.ensureSandbox(ctx, present, network)
	for _, spec := range w.spec.Containers {
		if w.states[spec.Name] == nil {
			w.states[spec.Name] = &state{}
		}
		s, earlier := w.states[spec.Name], named(present, spec.Name)
		if len(earlier) > 0 {
			s.latest = earlier[len(earlier)-1]
		}
		switch running := len(earlier) > 0 && s.latest.Running(); {
		case sandboxErr != nil:
			s.ready, s.waiting, s.message = false, "ContainerCreating", sandboxErr.Error()
		case running:
			s.waiting = ""
			w.probe(ctx, spec, s)
		case len(earlier) > 0 && w.spec.RestartPolicy == "Never":
			s.ready, s.waiting = false, ""
		default:
			s.ready = false
			w.restart(ctx, spec, s, earlier)
		}
	}
	system.Failed("Failed to update status for pod "+pod.Key(), w.report(ctx))
}

var errSandboxStopped = errors.New("the pod's sandbox has stopped")

func (w *worker) ensureSandbox(ctx context.Context, present []docker.Container, network error) error {
	sandboxes := named(present, sandboxName)
	switch {
	case len(sandboxes) > 0 && sandboxes[0].Running():
		return nil
	// Stopping the sandbox is how a static pod is restarted.
	case len(sandboxes) > 0:
		for _, c := range present {
			w.stop(ctx, c)
		}
		return errors.Join(errSandboxStopped, sandboxes[0].Remove())
	case network != nil && !w.spec.HostNetwork:
		return fmt.Errorf("network is not ready: %w", network)
	}
	spec := w.dockerSpec(sandboxName, w.flags.Get("pod-infra-container-image", "k8s.gcr.io/pause-amd64:3.1"), 0)
	spec.Idle = true
	maps.Copy(spec.Labels, w.pod.Labels())
	err := docker.Ensure(spec.Image)
	if err == nil {
		_, err = docker.Run(spec)
	}
	system.Failed("Failed create pod sandbox for "+w.pod.Key(), err)
	return err
}

func (w *worker) dockerSpec(name, image string, restarts int) docker.Spec {
	grace := 30
	if seconds := w.spec.TerminationGracePeriodSeconds; seconds != nil {
		grace = *seconds
	}
	return docker.Spec{
		Name: fmt.Sprintf("k8s_%s_%s_%s_%s_%d", name, w.pod.Name(), w.pod.Namespace(), w.uid, restarts), Image: image,
		Labels: map[string]string{
			nameLabel: name, podLabel: w.pod.Name(), namespaceLabel: w.pod.Namespace(), uidLabel: w.uid,
			sourceLabel: w.pod.Annotation("kubernetes.io/config.source"), restartsLabel: strconv.Itoa(restarts), graceLabel: strconv.Itoa(grace),
		},
	}
}

func number(c docker.Container, label string) int {
	n, _ := strconv.Atoi(c.Labels[label]) // the kubelet wrote it
	return n
}

func (w *worker) restart(ctx context.Context, container simulated.ContainerSpec, s *state, earlier []docker.Container) {
	restarts := 0
	if len(earlier) > 0 {
		restarts = number(s.latest, restartsLabel) + 1
		if crashed := restarts > 1 && s.latest.ExitCode != 0; crashed && time.Since(s.latest.Finished) < backOff {
			s.waiting, s.message = "CrashLoopBackOff", fmt.Sprintf("container %s exited with %d", container.Name, s.latest.ExitCode)
			return
		}
		// The last one stays, for its log.
		for _, old := range earlier[:len(earlier)-1] {
			system.Failed("Removing a dead container", old.Remove())
		}
	}
	if time.Now().Before(s.retry) {
		return
	}
	spec := w.dockerSpec(container.Name, container.Image, restarts)
	if spec.Idle = !w.runsCommands(); !spec.Idle || catalog.IsOpenShiftImage(spec.Image) {
		if err := docker.Ensure(spec.Image); system.Failed("Failed to pull image "+spec.Image, err) {
			s.wait("ImagePullBackOff", err)
			return
		}
	}
	var err error
	if !spec.Idle {
		err = w.prepare(ctx, container, &spec)
	}
	var started docker.Container
	if err == nil {
		started, err = docker.Run(spec)
	}
	if system.Failed("Failed to start "+spec.Name, err) {
		s.wait("RunContainerError", err)
		return
	}
	*s = state{latest: started}
}

// prepare fills in the command, the environment and the mounts.
func (w *worker) prepare(ctx context.Context, container simulated.ContainerSpec, spec *docker.Spec) (err error) {
	fields := map[string]string{
		"spec.nodeName": w.name, "metadata.name": w.pod.Name(), "metadata.namespace": w.pod.Namespace(), "status.hostIP": w.ip, "status.podIP": w.ip,
	}
	env := map[string]string{}
	if w.isDeployer() {
		// The lab has no service addresses, so the deployer goes to the API as the node does.
		server, err := url.Parse(w.api.Server)
		if err != nil {
			return err
		}
		spec.Env = []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + cmp.Or(server.Port(), "443")}
	}
	for _, v := range container.Env {
		env[v.Name] = simulated.Expand([]string{v.Value}, env)[0] + fields[v.ValueFrom.FieldRef.FieldPath]
		spec.Env = append(spec.Env, v.Name+"="+env[v.Name])
	}
	spec.Command, spec.Args = simulated.Expand(container.Command, env), simulated.Expand(container.Args, env)
	spec.Dir, spec.HostPID = container.WorkingDir, w.spec.HostPID
	if hook := container.Lifecycle.PreStop; hook != nil && hook.Exec != nil {
		command, _ := json.Marshal(hook.Exec.Command) // texts always encode
		spec.Labels[preStopLabel] = string(command)
	}
	spec.Mounts, err = w.mounts(ctx, container)
	return err
}

func (w *worker) stop(ctx context.Context, c docker.Container) {
	grace := time.Duration(number(c, graceLabel)) * time.Second
	var hook []string
	if c.Running() && json.Unmarshal([]byte(c.Labels[preStopLabel]), &hook) == nil {
		system.Failed("The preStop hook of "+c.Name, execute(ctx, c, hook, grace))
	}
	// A kubelet that is itself told to end leaves its pods running.
	if ctx.Err() == nil {
		system.Failed("Stopping "+c.Name, c.Stop(max(grace, 2*time.Second)))
	}
}

func (w *worker) tearDown(ctx context.Context, present []docker.Container) {
	defer w.poke()
	for _, c := range slices.Backward(present) {
		if w.stop(ctx, c); ctx.Err() == nil {
			system.Failed("Removing "+c.Name, c.Remove())
		}
	}
	system.Failed("Removing a pod's volumes", os.RemoveAll(w.podDir()))
}

func execute(ctx context.Context, c docker.Container, command []string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if output, err := c.Exec(ctx, command...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}
