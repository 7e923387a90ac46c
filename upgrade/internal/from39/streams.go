package from39

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var imageStreams = steps.Step{Name: "image-streams", Title: "Add 3.10's default image streams", Recorded: true, ReadsAPI: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || !in.Settings.AddOns.Streams {
			return nil, nil
		}
		defaults, _, err := in.DefaultStreams()
		if err != nil {
			return nil, err
		}
		var changes []change.Change
		for _, stream := range defaults {
			ref := kube.ImageStreams.Ref(facts.ExamplesNamespace, stream.Name)
			i := slices.IndexFunc(in.API.Streams, func(live kube.ImageStream) bool { return live.Metadata.Name == stream.Name })
			if i < 0 {
				changes = append(changes, change.CreateObject{Ref: ref, JSON: stream.JSON})
				continue
			}
			patch := mergeTags(in.API.Streams[i].Spec.Tags, stream.Tags)
			patch.Ref = ref
			if len(patch.Edits) > 0 {
				changes = append(changes, patch)
			}
		}
		return changes, nil
	},
}

// mergeTags adds the default tags that a stream lacks and moves the stock ones on. Tags that an
// operator added or pointed elsewhere stay.
func mergeTags(live []kube.StreamTag, defaults []templates.ImageStreamTag) change.PatchObject {
	var patch change.PatchObject
	if len(live) == 0 {
		patch.Ops = append(patch.Ops, kube.PatchOp{Op: "add", Path: "/spec/tags", Value: []string{}})
	}
	for _, tag := range defaults {
		switch i := slices.IndexFunc(live, func(t kube.StreamTag) bool { return t.Name == tag.Name }); {
		case i < 0:
			patch.Ops = append(patch.Ops, kube.PatchOp{Op: "add", Path: "/spec/tags/-", Value: json.RawMessage(tag.JSON)})
			patch.Edits = append(patch.Edits, "add the tag "+tag.Name)
		case live[i].From.Name != tag.FromName && isStock(live[i], tag, defaults):
			path := fmt.Sprintf("/spec/tags/%d", i)
			patch.Ops = append(patch.Ops,
				kube.PatchOp{Op: "test", Path: path + "/name", Value: tag.Name}, kube.PatchOp{Op: "replace", Path: path + "/from/name", Value: tag.FromName})
			patch.Edits = append(patch.Edits, fmt.Sprintf("point the tag %s at %s, in place of %s", tag.Name, tag.FromName, live[i].From.Name))
		}
	}
	return patch
}

// isStock reports whether a live tag is an earlier release's form of a default one.
func isStock(live kube.StreamTag, wanted templates.ImageStreamTag, defaults []templates.ImageStreamTag) bool {
	if live.From.Kind != wanted.FromKind {
		return false
	}
	if live.From.Kind == "ImageStreamTag" {
		return slices.ContainsFunc(defaults, func(t templates.ImageStreamTag) bool { return t.Name == live.From.Name })
	}
	liveRepository, liveTag := release.SplitImage(live.From.Name)
	repository, _ := release.SplitImage(wanted.FromName)
	return (liveRepository == repository || "docker.io/"+liveRepository == repository) && (liveTag == "v"+release.V39.Name || liveTag == "latest")
}
