package from39

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var csrSigning = steps.Step{Name: "csr-signing", Title: "Let the controllers sign node certificates", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if !h.Units[h.APIUnit()].Loaded() {
			return nil, nil
		}
		config, err := steps.EditYAML(h, facts.MasterConfig)
		if err != nil {
			return nil, err
		}
		config.SetList("kubernetesMasterConfig.controllerArguments.cluster-signing-cert-file", facts.MasterCA)
		config.SetList("kubernetesMasterConfig.controllerArguments.cluster-signing-key-file", facts.MasterCAKey)
		// 3.9 signs the masters' certificates, for 30 days by default. The setting then stays: it is 3.10's own
		// default, and taking it out would gain nothing. It is no reason to restart a master once any is being converted.
		if !config.Has(yamledit.At(facts.SigningDurationKey+".0")) && (len(config.Made) > 0 || !mastersConverting(in)) {
			config.SetList(facts.SigningDurationKey, fmt.Sprintf("%.0fh", facts.DefaultSigningDuration.Hours()))
		}
		edit, err := config.Write(facts.MasterConfig)
		changes := steps.InstallFiles(h, masterTools(h)...)
		if !h.Files[facts.BootstrapperConfig].Exists() {
			args := facts.OC("serviceaccounts", "create-kubeconfig", "node-bootstrapper", "-n", "openshift-infra")
			changes = append(changes, change.SaveOutput{Path: facts.BootstrapperConfig, Args: args})
		}
		// The file alone does not say whether the controllers have read it.
		if len(changes) == 0 && len(edit) == 0 && in.StepDone {
			return nil, err
		}
		// With 3.10's packages already there, a restart would start 3.10 on 3.9's configuration.
		if len(edit) == 0 && h.HasPackagesOf(in.Release) {
			return changes, err
		}
		return slices.Concat(changes, edit, []change.Change{
			change.AwaitPeers{},
			change.Unit{Verb: "restart", Name: h.APIUnit()},
			change.Unit{Verb: "restart", Name: h.ControllersUnit()},
			change.AwaitMasterUnits{},
		}), err
	},
}

// mastersConverting reports whether the conversion of any master's node has begun.
func mastersConverting(in steps.Input) bool {
	return slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool {
		return !Untouched(h) || in.Journal.Has(journal.TurnBegun, drain.Name, h.Name)
	})
}
