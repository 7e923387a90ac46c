package steps

import (
	"regexp"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// NextReleaseMasterTurn gives each master's API and controllers the next release's image. It comes before the
// masters' packages, since no kubelet may be newer than an API.
var NextReleaseMasterTurn = OneAtATime(ControlPlane, masterImagesID, Masters, MasterTurn(change.ProveUnchanged{}, nextMasterImages)...)

var nextMasterImages = Step{Name: masterImagesID, Title: newMasterImages.Title, Hook: settings.MasterHook,
	Changes: func(in Input) ([]change.Change, error) {
		if !MasterInTurn(in) {
			return nil, nil
		}
		return setMasterImages(in, []change.Change{change.AwaitPeers{}}, HookBeforePods(in, false), "")
	},
}

// TryMasterInImage is a guard, and so is repeated if days pass between preparing and the control plane's turn.
// It needs Docker, since the host has the next release's program only as an image.
var TryMasterInImage = Step{Name: "try-next-master", Title: "Have the next release validate the master's configuration", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if in.MasterDone(h) || in.PartWay(h) || !CanPullAhead(h) {
			return nil, nil
		}
		config, err := presentMasterConfig(in)
		if err != nil {
			return nil, err
		}
		content, err := ForTrial(h, config)
		return []change.Change{change.TryMasterConfig{Config: content, Image: in.Images().ControlPlane}}, err
	},
}

// RescueMasterTurn is OldMasterImagesTurn for the masters that are part-way or do not work, since all else waits
// for them. The others keep the newer release until every kubelet has gone back.
var RescueMasterTurn = Stage{
	ID: masterImagesID, Phase: Rollback, Pace: OneByOne, On: Masters, Urgent: (*facts.Host).APIDown,
	Steps: When(needsRescue, oldMasterImages),
}

func needsRescue(in Input) bool {
	h := in.Host
	switch {
	case in.InTurn:
		return true
	// Its pods are down because its kubelet changes, and come back with that.
	case inNodeTurn(in):
		return false
	case h.APIDown():
		return true
	}
	return in.API != nil && facts.StaticPodReady(in.API.Placement.PodsOn(h.Kubelet.NodeName), "controllers") != nil
}

// LastMasterTurn is OldMasterImagesTurn at the end of a rollback, which a run without the API never reaches.
var LastMasterTurn = Stage{ID: masterImagesID, Phase: Rollback, Pace: OneByOne, On: Masters, Steps: []Step{oldMasterImages}, NeedsAPI: true}

// ConfirmDroppedFields looks again just before the API goes back, since the nodes' turns may have taken hours.
var ConfirmDroppedFields = Step{Name: "confirm-fields", Title: "See that nobody has set a field since that would be dropped", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		newerAPI := slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool { return !in.MasterDone(h) })
		if !newerAPI || in.Droppable.Unknown {
			return nil, nil
		}
		return []change.Change{in.Droppable}, nil
	},
}

var (
	podSpecLine  = regexp.MustCompile(`(?m)^spec:[ \t]*(\r?\n)( +)`)
	priorityLine = regexp.MustCompile(`(?m)^ +priorityClassName:.*\n`)
)

// withPriority edits a manifest's text, so that undoing it gives the same bytes. An empty class is removed.
func withPriority(manifest []byte, class string) []byte {
	without := priorityLine.ReplaceAll(manifest, nil)
	if class == "" {
		return without
	}
	return podSpecLine.ReplaceAll(without, []byte("${0}priorityClassName: "+class+"${1}${2}"))
}

func priorityEdit(class string) string {
	if class == "" {
		return "remove the priority class"
	}
	return "set the priority class to " + class
}
