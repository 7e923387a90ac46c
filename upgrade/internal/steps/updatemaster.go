package steps

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Only the image changes, so that the manifests stay openshift-ansible's, or as the operator edited them.
var masterImages = Step{Name: "master-images", Title: "Set the image of the API and controllers", Hook: settings.MasterHook,
	Urgent: func(h *facts.Host) bool { return h.ControlPlane.APIErr != nil },
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if in.MasterDone(h) && !in.InTurn && (in.Update.Back || !Reboots(in.Cluster, h, false)) {
			return nil, nil
		}
		edits, err := imageFormat(in)
		if err != nil {
			return nil, err
		}
		var images change.PullImages
		var manifests []change.Change
		for _, manifest := range facts.MasterManifests {
			use := in.ManifestImage(h, manifest)
			if images = append(images, use.Wanted); use.Now == use.Wanted {
				continue
			}
			content, found := withImage(h.Files[manifest].Content, use.Now, use.Wanted)
			if !found {
				return nil, fmt.Errorf("%s is no pod whose first container has an image", manifest)
			}
			manifests = append(manifests, change.WriteFile{Path: manifest, Content: content, Edits: []string{"set the image to " + use.Wanted}})
		}
		changes := []change.Change{slices.Compact(images)}
		switch {
		// A master that is down already has nothing to spare the others.
		case h.ControlPlane.APIErr != nil:
		case in.Updating():
			precautions, err := beforeMasterStops(in, presentMasterConfig)
			if err != nil {
				return nil, err
			}
			changes = append(changes, precautions...)
		// The host's program is still the build that is being taken back, and may be what is broken.
		default:
			changes = append(changes, change.AwaitPeers{})
		}
		wait := change.AwaitMasterBuild{}
		if in.Updating() {
			edits, wait.Version = append(edits, hookBeforePods(in)...), settings.VersionOf(in.Update.To)
		}
		return slices.Concat(changes, edits, manifests, []change.Change{wait}), nil
	},
}

func imageFormat(in Input) ([]change.Change, error) {
	use := in.FormatImage(in.Host)
	if use.Now == use.Wanted {
		return nil, nil
	}
	config, err := editYAML(in.Host, facts.MasterConfig)
	if err != nil {
		return nil, err
	}
	config.text(yamledit.At("imageConfig.format"), use.Wanted)
	return config.writeTo(facts.MasterConfig)
}

// withImage edits the text, so that undoing it gives the same bytes.
func withImage(manifest []byte, old, image string) (edited []byte, found bool) {
	name := regexp.MustCompile(`([\s"'])` + regexp.QuoteMeta(old) + `([\s"',}]|$)`)
	return name.ReplaceAll(manifest, []byte("${1}"+image+"${2}")), old != "" && name.Match(manifest)
}

// catalogImages sets nothing else: the catalog and its brokers have their 3.10 form already.
var catalogImages = Step{Name: "catalog-images", Title: "Update the service catalog and its brokers, where they are deployed", ReadsAPI: true,
	Changes: func(in Input) (changes []change.Change, _ error) {
		for _, part := range in.CatalogParts() {
			if part.Left != "" || !part.Outdated() && !in.InTurn {
				continue
			}
			if part.Outdated() {
				changes = append(changes, newPartPatch(part).PatchObject)
			}
			if part.Ref == facts.AnsibleBroker {
				changes = append(changes, rollOutBroker(part)...)
			} else {
				changes = append(changes, change.AwaitDaemonSet{Ref: part.Ref})
			}
		}
		return changes, nil
	},
}
