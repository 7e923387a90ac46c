package steps

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// An update and its rollback share this id, so that the rollback resumes the turn of a master that the update left down.
const masterImagesID = "master-images"

// NewMasterImagesTurn gives each master's API and controllers the target's image.
var NewMasterImagesTurn = OneAtATime(ControlPlane, masterImagesID, Masters, MasterTurn(change.ProveNode{}, newMasterImages)...)

// OldMasterImagesTurn gives each master its old image back, starting with those whose API is down.
var OldMasterImagesTurn = Stage{
	ID: masterImagesID, Phase: Rollback, Pace: OneByOne, On: Masters, Steps: []Step{oldMasterImages},
	Urgent: (*facts.Host).APIDown,
}

var newMasterImages = Step{Name: masterImagesID, Title: "Set the image of the API and controllers", Hook: settings.MasterHook,
	Changes: func(in Input) ([]change.Change, error) {
		if !MasterInTurn(in) {
			return nil, nil
		}
		precautions, err := BeforeMasterStops(in, presentMasterConfig)
		if err != nil && !in.Host.APIDown() {
			return nil, err
		}
		return setMasterImages(in, precautions, HookBeforePods(in, false), release.VersionOf(in.Build))
	},
}

var oldMasterImages = Step{Name: masterImagesID, Title: newMasterImages.Title,
	Changes: func(in Input) ([]change.Change, error) {
		if in.MasterDone(in.Host) && !in.InTurn {
			return nil, nil
		}
		// The configuration is not validated first: the host's program is still the new build, which may be what is broken.
		return setMasterImages(in, []change.Change{change.AwaitPeers{}}, nil, "")
	},
}

// setMasterImages changes only the image, so that the manifests stay openshift-ansible's, or as the operator edited them.
// The API has to answer as the version, unless that is empty.
func setMasterImages(in Input, precautions, hook []change.Change, version string) ([]change.Change, error) {
	h := in.Host
	edits, err := imageFormat(in)
	if err != nil {
		return nil, err
	}
	var images change.PullImages
	var manifests []change.Change
	for _, manifest := range facts.MasterManifests {
		use := in.ManifestImage(h, manifest)
		images = append(images, use.Wanted)
		if !use.Outdated() {
			continue
		}
		content, found := withImage(h.Files[manifest].Content, use.Now, use.Wanted)
		if !found {
			return nil, fmt.Errorf("%s is no pod whose first container has an image", manifest)
		}
		write := change.WriteFile{Path: manifest, Content: content, Edits: []string{"set the image to " + use.Wanted}}
		if class, changes := in.Priorities[use.Place]; changes {
			write.Content = withPriority(content, class)
			write.Edits = append(write.Edits, priorityEdit(class))
		}
		manifests = append(manifests, write)
	}
	// The precautions protect a running master, and this one is down already.
	if h.APIDown() {
		precautions = nil
	}
	pull := []change.Change{slices.Compact(images)}
	wait := []change.Change{change.AwaitMasterBuild{Version: version}}
	return slices.Concat(pull, precautions, edits, hook, manifests, wait), nil
}

func imageFormat(in Input) ([]change.Change, error) {
	use := in.FormatImage(in.Host)
	if use.Now == use.Wanted {
		return nil, nil
	}
	config, err := EditYAML(in.Host, facts.MasterConfig)
	if err != nil {
		return nil, err
	}
	config.SetText(yamledit.At("imageConfig.format"), use.Wanted)
	return config.Write(facts.MasterConfig)
}

// withImage edits the text, so that undoing it gives the same bytes.
func withImage(manifest []byte, old, image string) (edited []byte, found bool) {
	name := regexp.MustCompile(`([\s"'])` + regexp.QuoteMeta(old) + `([\s"',}]|$)`)
	return name.ReplaceAll(manifest, []byte("${1}"+image+"${2}")), old != "" && name.Match(manifest)
}
