package from39

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var masterPods = steps.Step{Name: "master-pods", Title: "Move the API and controllers into 3.10 static pods", Hook: settings.MasterHook,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if !steps.MasterInTurn(in) {
			return nil, nil
		}
		config, err := migrateMasterConfig(in)
		if err != nil {
			return nil, err
		}
		manifests, err := templates.ControlPlanePods(templates.ControlPlaneOptions{
			Image: in.Images().ControlPlane, Port: h.ControlPlane.Port(), AuditLog: h.ControlPlane.AuditLog(), CloudFiles: cloudMounts(h),
			ProbeHost: h.ControlPlane.ProbeHost(),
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
			precautions, err := steps.BeforeMasterStops(in, futureMasterConfig)
			if err != nil {
				return nil, err
			}
			changes = append(changes, precautions...)
		}
		var oldFiles []string
		for _, unit := range []string{h.ControllersUnit(), h.APIUnit()} {
			if h.Units[unit].Loaded() {
				changes = append(changes, change.Unit{Verb: "stop", Name: unit})
				// Until the reload below, systemd calls a unit loaded whose file is gone, and cannot disable it.
				if steps.AnyExists(h, facts.UnitFiles(unit)) {
					changes = append(changes, change.Unit{Verb: "disable", Name: unit})
				}
			}
			oldFiles = slices.Concat(oldFiles, facts.UnitFiles(unit), []string{facts.Sysconfig(unit)})
		}
		changes = slices.Concat(changes, config, masterEnv(h), steps.InstallFiles(h, masterTools(h)...))
		if !h.Files[facts.MasterCABundle].Exists() {
			changes = append(changes, steps.CopyFile(h, facts.MasterCA, facts.MasterCABundle, 0o644)...)
		}
		if h.Package("-master").Installed() {
			changes = append(changes, change.RemovePackage(in.Settings.Prefix+"-master"))
		}
		return slices.Concat(changes,
			steps.RemoveFiles(h, oldFiles...),
			[]change.Change{change.Exec("systemctl", "daemon-reload")},
			steps.HookBeforePods(in, true),
			steps.InstallFiles(h, manifests...),
			[]change.Change{change.AwaitMasterPods{Release: in.Release}},
		), nil
	},
}

// masterEnv gathers both services' environment into the one file that the pods read.
func masterEnv(h *facts.Host) []change.Change {
	env := envfile.Parse(h.Files[facts.MasterEnv].Content)
	present, logLevel := env.Keys(), ""
	// A value in the existing file wins over the API's, and that over the controllers'.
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
