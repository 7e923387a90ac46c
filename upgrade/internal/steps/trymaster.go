package steps

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// It is a guard, so that it is repeated if days pass between preparing and the control plane's turn.
// A master that Docker does not serve has no 3.10 program yet, and is tried just before it stops.
var tryMasterConfig = Step{Name: "try-master-config", Title: "Have 3.10 validate the master's future configuration", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.MastersUntouched() || !canPullAhead(in.Host) {
			return nil, nil
		}
		config, err := futureMasterConfig(in)
		if err != nil {
			return nil, err
		}
		trial := change.TryMasterConfig{Image: in.Images().ControlPlane}
		// The copies that the pods will read are not made yet.
		for i, move := range in.Host.Moves() {
			if move.To != "" {
				inside := fmt.Sprintf("/okdup/%d-%s", i, path.Base(move.To))
				config.text(move.Key, inside)
				trial.Volumes = append(trial.Volumes, move.Path+":"+inside)
			}
		}
		trial.Config, err = forTrial(in.Host, config)
		return []change.Change{trial}, err
	},
}

// beforeMasterStops makes sure that a master can start again, and that the others can do without it.
// The host has the new release's packages by now. configure gives what it is to start on.
func beforeMasterStops(in Input, configure func(Input) (*yamlEdits, error)) ([]change.Change, error) {
	config, err := configure(in)
	if err != nil {
		return nil, err
	}
	content, err := forTrial(in.Host, config)
	return []change.Change{change.TryMasterConfig{Config: content}, change.AwaitPeers{}}, err
}

func presentMasterConfig(in Input) (*yamlEdits, error) { return editYAML(in.Host, facts.MasterConfig) }

// forTrial gives a configuration the deliberate mistake. The trial runs without the master's environment, so
// a word stands in for each secret that the pods will find there.
func forTrial(h *facts.Host, config *yamlEdits) ([]byte, error) {
	var secrets []yamledit.Path
	config.EachString(func(key yamledit.Path, variable string) {
		isSource := strings.HasSuffix(key.String(), ".bindPassword.env") || strings.HasSuffix(key.String(), ".clientSecret.env")
		// Pods that have started have it, in whichever way master.env sets it.
		if isSource && variable != "" && (h.MasterConverted() || masterHasVariable(h, variable)) {
			secrets = append(secrets, key[:len(key)-1])
		}
	})
	for _, key := range secrets {
		config.set(key, "from-the-environment")
	}
	config.list("kubernetesMasterConfig.apiServerArguments."+host.TrialFlag, "true")
	if config.err != nil {
		return nil, fmt.Errorf("%s: %w", facts.MasterConfig, config.err)
	}
	return config.Bytes()
}

// masterHasVariable reports whether masterEnv will give the pods a value of it.
func masterHasVariable(h *facts.Host, name string) bool {
	files := []string{facts.MasterEnv, facts.Sysconfig(h.APIUnit()), facts.Sysconfig(h.ControllersUnit())}
	return slices.ContainsFunc(files, func(file string) bool { return envfile.Parse(h.Files[file].Content).Get(name) != "" })
}
