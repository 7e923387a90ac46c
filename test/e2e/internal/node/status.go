//go:build linux

package node

import (
	"context"
	"fmt"
	"net/http"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
)

// report brings the pod's status in the API, or its mirror's, up to date.
func (w *worker) report(ctx context.Context) error {
	held := w.bound.Get(api.Pods, w.pod.Namespace(), w.pod.Name())
	if held.UID() != w.uid && held.Annotation(api.MirrorAnnotation) != w.uid {
		return nil
	}
	phase, ready := "Running", true
	var statuses []api.Object
	for _, container := range w.spec.Containers {
		s := w.states[container.Name]
		status := api.Object{"name": container.Name, "image": container.Image, "ready": s.ready, "restartCount": number(s.latest, restartsLabel)}
		switch {
		case s.waiting != "":
			status.Set(api.Object{"reason": s.waiting, "message": s.message}, "state", "waiting")
		case !s.latest.Running() && w.spec.RestartPolicy == "Never":
			status.Set(api.Object{"exitCode": s.latest.ExitCode, "finishedAt": api.Timestamp(s.latest.Finished)}, "state", "terminated")
			phase = "Succeeded"
			if s.latest.ExitCode != 0 {
				phase = "Failed"
			}
		default:
			status.Set(api.Timestamp(s.latest.Started), "state", "running", "startedAt")
		}
		if s.latest.ID == "" {
			phase = "Pending"
		} else {
			status["containerID"] = "docker://" + s.latest.ID
		}
		if s.latest.RepoDigest != "" {
			status["imageID"] = "docker-pullable://" + s.latest.RepoDigest
		}
		statuses, ready = append(statuses, status), ready && s.ready
	}

	pod := held.Clone()
	pod.Set(phase, "status", "phase")
	pod.Set(w.ip, "status", "hostIP")
	pod.Set(statuses, "status", "containerStatuses")
	if pod.Get("status", "startTime") == nil {
		pod.Set(api.Timestamp(time.Now()), "status", "startTime")
	}
	pod.SetCondition("Initialized", "True", "", "")
	if ready {
		pod.SetCondition("Ready", "True", "", "")
	} else {
		pod.SetCondition("Ready", "False", "ContainersNotReady", "")
	}
	if gist(pod) == gist(held) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := w.api.Do(ctx, http.MethodPut, kubeapi.Path(api.Pods, pod.Namespace(), pod.Name())+"/status", pod)
	if api.IsConflict(err) {
		return nil
	}
	return err
}

// gist leaves out what the API adds to a status.
func gist(pod api.Object) string {
	text := fmt.Sprint(pod.Str("status", "phase"), pod.Ready())
	for _, status := range pod.List("status", "containerStatuses") {
		text += fmt.Sprint(status.Bool("ready"), status.Str("containerID"), status.Str("state", "waiting", "reason"))
	}
	return text
}
