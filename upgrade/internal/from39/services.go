package from39

import (
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var nodeService = steps.Step{Name: "node-service", Title: "Write the kubelet's launcher, unit and DNS files",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() {
			return nil, nil
		}
		service, err := steps.NodeServiceFiles(in)
		if err != nil {
			return nil, err
		}
		dns, err := templates.DNS(h.DNS)
		for i, file := range dns {
			switch present := h.Files[file.Path]; {
			case strings.HasPrefix(file.Path, "/etc/dnsmasq.d/"):
				dns[i].Content = withAddedOptions(file.Content, present.Content)
			case len(present.Content) == 0:
			case strings.HasPrefix(file.Path, "/etc/systemd/") && !setsFileLimit.Match(present.Content):
				// 3.9 writes no such drop-in, so this is one from "systemctl edit".
				dns[i].Content = slices.Concat(present.Content, []byte("\n"), file.Content)
			default:
				// 3.9's hook for NetworkManager serves 3.10 too, and sites edit it.
				dns[i].Content = present.Content
			}
		}
		return steps.InstallFiles(h, slices.Concat(service, dns)...), err
	},
}

var setsFileLimit = regexp.MustCompile(`(?m)^\s*LimitNOFILE\s*=`)

// withAddedOptions carries over the dnsmasq options that an operator added to the present file.
func withAddedOptions(ours, present []byte) []byte {
	option := func(line string) string {
		name, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		return name
	}
	ours = withOwnAlternatives(ours, present)
	// The first two are alternatives, of which the inventory picks one.
	managed := []string{"no-negcache", "neg-ttl", ""}
	for line := range strings.Lines(string(ours)) {
		managed = append(managed, option(line))
	}
	merged := withChangedLimits(ours, present)
	for line := range strings.Lines(string(present)) {
		name, line := option(line), strings.TrimSpace(line)
		added := !slices.Contains(managed, name) || name == "except-interface" && !slices.Contains(strings.Split(string(ours), "\n"), line)
		if added && !strings.HasPrefix(name, "#") {
			merged = append(merged, line+"\n"...)
		}
	}
	return merged
}

var stockProfiles = []string{"openshift", "openshift-node", "openshift-control-plane"}

var tuneNode = steps.Step{Name: "tune-node", Title: "Update the journald settings and tuned profiles", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() && !in.Pending() {
			return nil, nil
		}
		changes := steps.Journald(h)
		if !h.Packages["tuned"].Installed() {
			return changes, nil
		}
		profiles, err := templates.Tuned(h.Tuned)
		// With no profile on record tuned follows the new rules. One that an operator picked stays.
		if slices.Contains(stockProfiles, strings.TrimSpace(string(h.Files[facts.TunedProfile].Content))) {
			changes = append(changes, change.RemoveFiles{facts.TunedProfile, "/etc/tuned/profile_mode"})
		}
		return slices.Concat(changes, steps.InstallFiles(h, profiles...), []change.Change{change.Unit{Verb: "try-restart", Name: "tuned"}}), err
	},
}
