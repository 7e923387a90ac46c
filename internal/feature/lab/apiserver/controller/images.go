package controller

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

const triggersAnnotation = "image.openshift.io/triggers"

// imageController fills in image streams' status, and copies their images into
// the workloads that ask for them. Nothing is fetched: a tag is taken at its word.
func imageController(m *Manager) controller {
	streamStatus := m.jobOn(api.ImageStreams, m.syncImageStream)
	triggers := map[*api.Resource]*job{}
	for _, r := range []*api.Resource{api.DaemonSets, api.Deployments, api.StatefulSets, api.DeploymentConfigs} {
		triggers[r] = m.jobOn(r, func(workload api.Object) error { return m.update(r, workload, m.applyTriggers) })
	}
	listening := map[task]bool{}
	return func(event api.Event) {
		if event.Resource == api.ImageStreams {
			m.enqueue(streamStatus.on(event.Object))
			for t := range listening {
				m.enqueue(t)
			}
		} else if j := triggers[event.Resource]; j != nil {
			t := j.on(event.Object)
			delete(listening, t)
			if event.Type != api.Deleted && hasImageTriggers(event.Object) {
				listening[t] = true
				m.enqueue(t)
			}
		}
	}
}

func hasImageTriggers(workload api.Object) bool {
	return workload.Annotation(triggersAnnotation) != "" ||
		slices.ContainsFunc(workload.List("spec", "triggers"), func(trigger api.Object) bool { return trigger.Str("type") == "ImageChange" })
}

func (m *Manager) syncImageStream(stream api.Object) error {
	return m.updateStatus(api.ImageStreams, stream, func(stream api.Object) {
		var tags []api.Object
		for _, tag := range stream.List("spec", "tags") {
			if image := imageOf(stream, tag.Str("name")); image != "" {
				item := api.Object{"dockerImageReference": image, "generation": tag["generation"]}
				tags = append(tags, api.Object{"tag": tag.Str("name"), "items": []api.Object{item}})
			}
		}
		stream.Set("docker-registry.default.svc:5000/"+stream.Key(), "status", "dockerImageRepository")
		if stream.Remove("status", "tags"); tags != nil {
			stream.Set(tags, "status", "tags")
		}
	})
}

// imageOf follows a tag through its aliases in the same stream.
func imageOf(stream api.Object, name string) string {
	tags := stream.List("spec", "tags")
	for range tags {
		at := slices.IndexFunc(tags, func(tag api.Object) bool { return tag.Str("name") == name })
		if at < 0 {
			break
		}
		from := tags[at].Map("from")
		if from.Kind() == "DockerImage" {
			return from.Str("name")
		}
		name = strings.TrimPrefix(from.Str("name"), stream.Name()+":")
	}
	return ""
}

var containerPath = regexp.MustCompile(`^spec\.template\.spec\.(?:initC|c)ontainers\[\?\(@\.name=="([^"]+)"\)\]\.image$`)

func (m *Manager) applyTriggers(workload api.Object) {
	setImage := func(from api.Object, containers ...string) string {
		stream, tag, _ := strings.Cut(from.Str("name"), ":")
		image := imageOf(m.store.Get(api.ImageStreams, cmp.Or(from.Str("namespace"), workload.Namespace()), stream), tag)
		for _, container := range workload.Map("spec", "template", "spec").Containers() {
			if image != "" && slices.Contains(containers, container.Str("name")) {
				container["image"] = image
			}
		}
		return image
	}
	var annotated []api.Object
	if json.Unmarshal([]byte(workload.Annotation(triggersAnnotation)), &annotated) == nil {
		for _, trigger := range annotated {
			if match := containerPath.FindStringSubmatch(trigger.Str("fieldPath")); match != nil && !trigger.Bool("paused") {
				setImage(trigger.Map("from"), match[1])
			}
		}
	}
	for _, trigger := range workload.List("spec", "triggers") {
		if params := trigger.Map("imageChangeParams"); params.Bool("automatic") {
			if image := setImage(params.Map("from"), params.Strings("containerNames")...); image != "" {
				params["lastTriggeredImage"] = image
			}
		}
	}
}
