package steps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var csrSigning = Step{Name: "csr-signing", Title: "Let the controllers sign node certificates", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !h.Units[h.APIUnit()].Loaded() {
			return nil, nil
		}
		config, err := editYAML(h, facts.MasterConfig)
		if err != nil {
			return nil, err
		}
		config.list("kubernetesMasterConfig.controllerArguments.cluster-signing-cert-file", facts.MasterCA)
		config.list("kubernetesMasterConfig.controllerArguments.cluster-signing-key-file", facts.MasterCAKey)
		edit, err := config.writeTo(facts.MasterConfig)
		changes := install(h, masterTools(h)...)
		if !h.Files[facts.BootstrapperConfig].Exists() {
			args := facts.OC("serviceaccounts", "create-kubeconfig", "node-bootstrapper", "-n", "openshift-infra")
			changes = append(changes, change.SaveOutput{Path: facts.BootstrapperConfig, Args: args})
		}
		// The file alone does not say whether the controllers have read it.
		if len(changes) == 0 && len(edit) == 0 && in.Done {
			return nil, err
		}
		// With 3.10's packages already there, a restart would start 3.10 on 3.9's configuration.
		if len(edit) == 0 && h.HasTargetPackages() {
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

// masterInTurn also holds for a converted master that is owed its reboot, since that opens its turn again.
func masterInTurn(in Input) bool {
	return !in.MasterDone(in.Host) || in.InTurn || Reboots(in.Cluster, in.Host, false)
}

var masterPods = Step{Name: "master-pods", Title: "Move the API and controllers into 3.10 static pods", Halfway: (*facts.Host).MasterHalfway, Hook: settings.MasterHook,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !masterInTurn(in) {
			return nil, nil
		}
		config, err := migrateMasterConfig(in)
		if err != nil {
			return nil, err
		}
		manifests, err := templates.ControlPlanePods(templates.ControlPlaneOptions{
			Image: in.Images().ControlPlane, Port: h.ControlPlane.Port(), AuditLog: h.ControlPlane.AuditLog(), CloudFiles: cloudMounts(h),
		})
		if err != nil {
			return nil, err
		}
		changes := []change.Change{
			change.PullImages{in.Images().ControlPlane},
			change.Remember{
				// Docker makes the cloud folder for the pods' mount.
				Paths: append(withRPMCopies(facts.Sysconfig(in.Settings.Prefix+"-master")), facts.CloudDir),
				Units: []string{h.APIUnit(), h.ControllersUnit()},
			},
		}
		if h.Units[h.APIUnit()].Running() {
			changes = append(changes, change.AwaitPeers{})
		}
		var oldFiles []string
		for _, unit := range []string{h.ControllersUnit(), h.APIUnit()} {
			if h.Units[unit].Loaded() {
				changes = append(changes, change.Unit{Verb: "stop", Name: unit})
				// Until the reload below, systemd calls a unit loaded whose file is gone, and cannot disable it.
				if anyExists(h, facts.UnitFiles(unit)) {
					changes = append(changes, change.Unit{Verb: "disable", Name: unit})
				}
			}
			oldFiles = slices.Concat(oldFiles, facts.UnitFiles(unit), []string{facts.Sysconfig(unit)})
		}
		changes = slices.Concat(changes, config, masterEnv(h), install(h, masterTools(h)...))
		if !h.Files[facts.MasterCABundle].Exists() {
			changes = append(changes, copyFile(h, facts.MasterCA, facts.MasterCABundle, 0o644)...)
		}
		if h.Package("-master").Installed() {
			changes = append(changes, change.RemovePackage(in.Settings.Prefix+"-master"))
		}
		return slices.Concat(changes,
			remove(h, oldFiles...),
			[]change.Change{change.Exec("systemctl", "daemon-reload")},
			hookBeforePods(in),
			install(h, manifests...),
			[]change.Change{change.AwaitMasterPods{}},
		), nil
	},
}

// masterEnv gathers both services' environment into the one file that the pods read.
func masterEnv(h *facts.Host) []change.Change {
	env := envfile.Parse(h.Files[facts.MasterEnv].Content)
	present, logLevel := env.Keys(), ""
	// What the file has wins, and then the API's values.
	for _, unit := range []string{h.ControllersUnit(), h.APIUnit()} {
		old := envfile.Parse(h.Files[facts.Sysconfig(unit)].Content)
		for _, key := range old.Keys() {
			if key != "OPTIONS" && key != "CONFIG_FILE" && !slices.Contains(present, key) && (old.Get(key) != "" || env.Get(key) == "") {
				env.Set(key, old.Get(key))
			}
		}
		level, _ := facts.SplitOptions(old.Get("OPTIONS"))
		logLevel = cmp.Or(level, logLevel)
	}
	if h.Files[facts.MasterEnv].Exists() && len(env.Keys()) == len(present) {
		return nil
	}
	env.Set("DEBUG_LOGLEVEL", cmp.Or(env.Get("DEBUG_LOGLEVEL"), logLevel, "2"))
	edits := []string{"from the services' environment: " + strings.Join(env.Keys(), ", ")}
	return []change.Change{change.WriteFile{Path: facts.MasterEnv, Content: env.Bytes(), Mode: 0o600, Edits: edits}}
}
