package steps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// replaceCRIO gives a node the CRI-O of its next kubelet's release, forward or back. It comes last before that
// kubelet starts, since emptying the storage ends a master's API.
var replaceCRIO = Step{Name: "replace-crio", Title: "Replace CRI-O, and empty its storage", Expected: IfHostsNeedIt,
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		if in.Leaves == nil || !h.CRIO() {
			return nil, nil
		}
		if installs := crioInstalls(in); len(installs) > 0 {
			stop := change.Units{Verb: "stop", Names: []string{h.NodeUnit(), "cri-o"}}
			changes = append([]change.Change{stop, change.WipeCRIO{}}, installs...)
		}
		start := []change.Change{change.Exec("systemctl", "daemon-reload"), change.Unit{Verb: "restart", Name: "cri-o"}}
		// CRI-O pulls its pause image without the node's login.
		return slices.Concat(changes, ConfigureCRIO(in), start, []change.Change{change.PullImages{in.Images().Pod}}), nil
	},
}

func crioInstalls(in Input) (changes []change.Change) {
	if in.Release.After(in.Leaves) {
		for _, install := range newerCRIO(in) {
			changes = append(changes, install)
		}
		return changes
	}
	return installStored(in.Inspection().Before.Where(func(name string, before host.Package) bool {
		return facts.OfCRIO(name) && in.Host.Packages[name] != before
	}))
}

// newerCRIO has CRI-O itself last, since its version tells that the whole is done.
func newerCRIO(in Input) []change.InstallPackages {
	if !in.UpgradesCRIO(in.Host) {
		return nil
	}
	return []change.InstallPackages{{Names: []string{"cri-tools"}}, {Names: []string{"cri-o"}, Version: "-" + in.Release.Kubernetes + "*"}}
}

// CRIONetworks come with each version of the package, and would win over the cluster's network.
var CRIONetworks = []string{"/etc/cni/net.d/100-crio-bridge.conf", "/etc/cni/net.d/200-loopback.conf"}

var (
	pauseImage      = regexp.MustCompile(`(?m)^[ \t]*pause_image[ \t]*=.*$`)
	imageSection    = regexp.MustCompile(`(?m)^[ \t]*\[crio\.image\].*$`)
	runtimeEndpoint = regexp.MustCompile(`(?m)^runtime-endpoint:.*$`)
)

// ConfigureCRIO writes both files whatever they hold now, since the new packages may replace them first.
func ConfigureCRIO(in Input) []change.Change {
	h := in.Host
	endpoint := "unix://" + strings.TrimPrefix(h.RunsOn().Endpoint, "unix://")
	client := replaceOrAppend(string(h.Files[facts.CRICtlConfig].Content), runtimeEndpoint, fmt.Sprintf("runtime-endpoint: %q", endpoint))
	return []change.Change{
		change.RemoveFiles(CRIONetworks),
		change.WriteFile{Path: facts.CRICtlConfig, Content: []byte(client), Mode: 0o644, Edits: []string{"set runtime-endpoint to " + endpoint}},
		change.WriteFile{
			Path: facts.CRIOConfig, Content: []byte(withPauseImage(string(h.Files[facts.CRIOConfig].Content), in.Images().Pod)), Mode: 0o644,
			Edits: []string{"set pause_image to " + in.Images().Pod},
		},
	}
}

func withPauseImage(config, image string) string {
	setting := fmt.Sprintf("pause_image = %q", image)
	if pauseImage.MatchString(config) {
		return pauseImage.ReplaceAllLiteralString(config, setting)
	}
	return replaceOrAppend(config, imageSection, "[crio.image]\n"+setting)
}

func replaceOrAppend(text string, line *regexp.Regexp, with string) string {
	if line.MatchString(text) {
		return line.ReplaceAllLiteralString(text, with)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + with + "\n"
}
