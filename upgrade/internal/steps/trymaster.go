package steps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// BeforeMasterStops makes sure that a master can start again, and that the others can do without it.
// The host has the new release's packages by now. configure gives what it is to start on.
func BeforeMasterStops(in Input, configure func(Input) (*YAMLEdits, error)) ([]change.Change, error) {
	config, err := configure(in)
	if err != nil {
		return nil, err
	}
	content, err := ForTrial(in.Host, config)
	return []change.Change{change.TryMasterConfig{Config: content}, change.AwaitPeers{}}, err
}

func presentMasterConfig(in Input) (*YAMLEdits, error) { return EditYAML(in.Host, facts.MasterConfig) }

// ForTrial adds host.TrialFlag to a configuration, a deliberate mistake that stops the master from really starting.
// The trial runs without the master's environment, so a placeholder replaces each secret that comes from there.
func ForTrial(h *facts.Host, config *YAMLEdits) ([]byte, error) {
	var secrets []yamledit.Path
	config.EachString(func(key yamledit.Path, variable string) {
		isSource := strings.HasSuffix(key.String(), ".bindPassword.env") || strings.HasSuffix(key.String(), ".clientSecret.env")
		// A converted master's pods have started, so master.env must set the variable somehow.
		if isSource && variable != "" && (h.MasterConverted() || masterHasVariable(h, variable)) {
			secrets = append(secrets, key[:len(key)-1])
		}
	})
	for _, key := range secrets {
		config.SetValue(key, "from-the-environment")
	}
	config.SetList("kubernetesMasterConfig.apiServerArguments."+host.TrialFlag, "true")
	if config.Err != nil {
		return nil, fmt.Errorf("%s: %w", facts.MasterConfig, config.Err)
	}
	return config.Bytes()
}

// masterHasVariable reports whether one of the environment files from which master.env is made sets a variable.
func masterHasVariable(h *facts.Host, name string) bool {
	files := []string{facts.MasterEnv, facts.Sysconfig(h.APIUnit()), facts.Sysconfig(h.ControllersUnit())}
	return slices.ContainsFunc(files, func(file string) bool { return envfile.Parse(h.Files[file].Content).Get(name) != "" })
}
