package controller

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const (
	phaseAnnotation   = "openshift.io/deployment.phase"
	configName        = "openshift.io/deployment-config.name"
	versionAnnotation = "openshift.io/deployment-config.latest-version"
	encodedConfig     = "openshift.io/encoded-deployment-config"
)

// deploymentConfigs does the work of both the controller and its deployer pods.
type deploymentConfigs struct {
	*Manager
	sync *job
}

func deploymentConfigController(m *Manager) controller {
	c := &deploymentConfigs{Manager: m}
	c.sync = m.jobOn(api.DeploymentConfigs, c.syncConfig)
	return rolloutController(m, c.sync, api.DeploymentConfigs, api.ReplicationControllers)
}

func (c *deploymentConfigs) syncConfig(config api.Object) error {
	if config.Bool("spec", "paused") {
		return nil
	}
	version := config.Int("status", "latestVersion")
	latest := c.store.Get(api.ReplicationControllers, config.Namespace(), controllerName(config, version))
	switch {
	case version > 0 && latest == nil:
		_, err := c.client.Create(controllerFrom(config, version))
		return err
	case triggered(config, latest):
		return c.updateStatus(api.DeploymentConfigs, config, func(current api.Object) {
			current.Set(version+1, "status", "latestVersion")
			current.Set(api.Object{"message": "config change", "causes": []api.Object{{"type": "ConfigChange"}}}, "status", "details")
		})
	case latest == nil:
		return c.updateStatus(api.DeploymentConfigs, config, func(current api.Object) {
			current.Set(generation(config), "status", "observedGeneration")
		})
	}
	r := c.rolloutOf(config, latest)
	phase := c.advance(config, r)
	err := errors.Join(c.resize(api.ReplicationControllers, r), c.setPhase(latest, phase))
	for _, old := range r.older {
		if old.object.Annotation(phaseAnnotation) == "Running" {
			err = errors.Join(err, c.setPhase(old.object, "Failed"))
		}
	}
	return errors.Join(err, c.updateStatus(api.DeploymentConfigs, config, func(current api.Object) {
		for field, value := range r.counts() {
			current.Set(value, "status", field)
		}
		setCounts(current, map[string]int{"readyReplicas": r.ready(), "observedGeneration": generation(config)})
		if r.ready() > 0 && r.ready() >= r.desired-r.unavailable {
			current.SetCondition("Available", "True", "", "Deployment config has minimum availability.")
		} else {
			current.SetCondition("Available", "False", "", "Deployment config does not have minimum availability.")
		}
		subject := fmt.Sprintf("replication controller %q ", latest.Name())
		switch phase {
		case "Complete":
			current.SetCondition("Progressing", "True", "NewReplicationControllerAvailable", subject+"successfully rolled out")
		case "Failed":
			current.SetCondition("Progressing", "False", "ProgressDeadlineExceeded", subject+"has failed progressing")
		default:
			current.SetCondition("Progressing", "True", "ReplicationControllerUpdated", subject+"is progressing")
		}
	}))
}

func controllerName(config api.Object, version int) string {
	return fmt.Sprintf("%s-%d", config.Name(), version)
}

// triggered reports whether a trigger asks for a new rollout. Without one, a changed template just sits there.
func triggered(config, latest api.Object) bool {
	containers := config.Map("spec", "template", "spec").Containers()
	if slices.ContainsFunc(containers, func(container api.Object) bool { return strings.TrimSpace(container.Str("image")) == "" }) {
		return false
	}
	rolledOut, _ := api.ParseJSON([]byte(latest.Annotation(encodedConfig))) // with none, everything differs
	return slices.ContainsFunc(config.List("spec", "triggers"), func(trigger api.Object) bool {
		if trigger.Str("type") == "ConfigChange" {
			return !reflect.DeepEqual(rolledOut.Get("spec", "template"), config.Get("spec", "template"))
		}
		image := trigger.Str("imageChangeParams", "lastTriggeredImage")
		return image != "" && !slices.ContainsFunc(rolledOut.List("spec", "triggers"), func(before api.Object) bool {
			return before.Str("imageChangeParams", "lastTriggeredImage") == image
		})
	})
}

func controllerFrom(config api.Object, version int) api.Object {
	name := controllerName(config, version)
	set := api.Object{
		"apiVersion": "v1", "kind": api.ReplicationControllers.Kind,
		"metadata": api.Object{"name": name, "namespace": config.Namespace(), "labels": config.Get("metadata", "labels"),
			"ownerReferences": []api.Object{ownerReference(config)},
			"annotations": api.Object{phaseAnnotation: "Running", configName: config.Name(), versionAnnotation: strconv.Itoa(version),
				encodedConfig: string(api.Object{"spec": config["spec"]}.JSON())}},
		"spec": api.Object{"replicas": 0, "selector": config.Get("spec", "selector"), "template": config.Get("spec", "template")},
	}.Clone()
	set.Set(config.Name(), "metadata", "labels", configName)
	for label, value := range map[string]string{"deployment": name, "deploymentconfig": config.Name()} {
		set.Set(value, "spec", "selector", label)
		set.Set(value, "spec", "template", "metadata", "labels", label)
	}
	for key, value := range map[string]string{"openshift.io/deployment.name": name, configName: config.Name(), versionAnnotation: strconv.Itoa(version)} {
		set.Set(value, "spec", "template", "metadata", "annotations", key)
	}
	return set
}

func versionOf(set api.Object) int {
	version, _ := strconv.Atoi(set.Annotation(versionAnnotation)) // a set with no number counts as the oldest
	return version
}

func (c *deploymentConfigs) rolloutOf(config, latest api.Object) *rollout {
	r := &rollout{current: c.revisionOf(latest), desired: replicas(config)}
	for _, set := range c.store.Owned(api.ReplicationControllers, config.UID()) {
		if set.UID() != latest.UID() {
			r.older = append(r.older, c.revisionOf(set))
		}
	}
	slices.SortFunc(r.older, func(a, b *revision) int { return versionOf(a.object) - versionOf(b.object) })
	if config.Str("spec", "strategy", "type") != "Rolling" {
		r.limit(nil)
		return r
	}
	r.limit(config.Map("spec", "strategy", "rollingParams"))
	// A new pod cannot start beside the old one that holds its port.
	if len(hostPorts(config.Map("spec", "template", "spec"))) > 0 {
		r.surge, r.unavailable = 0, max(r.unavailable, 1)
	}
	return r
}

// advance sizes the revisions and returns the latest one's phase. A rollout that
// runs out of time fails, and the last complete revision gets its pods back.
func (c *deploymentConfigs) advance(config api.Object, r *rollout) string {
	phase := r.current.object.Annotation(phaseAnnotation)
	if phase == "Running" {
		started, _ := time.Parse(time.RFC3339, r.current.object.Str("metadata", "creationTimestamp")) // the server wrote it
		timeout := cmp.Or(config.Int("spec", "strategy", "rollingParams", "timeoutSeconds"), 600)
		left := time.Until(started.Add(time.Duration(timeout+1) * time.Second))
		if r.step(); r.complete() {
			return "Complete"
		} else if left > 0 {
			c.enqueueAfter(left, c.sync.on(config))
			return phase
		}
		phase = "Failed"
	}
	var serving *revision
	for _, v := range append(slices.Clone(r.older), r.current) {
		if v.size = 0; v.object.Annotation(phaseAnnotation) == "Complete" {
			serving = v
		}
	}
	if serving != nil {
		serving.size = r.desired
	}
	return phase
}

func (c *deploymentConfigs) setPhase(set api.Object, phase string) error {
	if set.Annotation(phaseAnnotation) == phase {
		return nil
	}
	return c.update(api.ReplicationControllers, set, func(set api.Object) { set.Set(phase, "metadata", "annotations", phaseAnnotation) })
}
