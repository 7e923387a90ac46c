package from39

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// nodeFileLosses finds what a person put into the files that a node's conversion replaces or stops reading.
func nodeFileLosses(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		if h.ConfigMapName() != "" {
			continue
		}
		lose := func(file string, lines []string, fix string) {
			// A value may be a secret.
			for i := range lines {
				lines[i], _, _ = strings.Cut(lines[i], "=")
			}
			if len(lines) > 0 {
				c.Refuse("node-file-loss", h, fmt.Sprintf("the upgrade replaces %s, which would lose what was added or changed in: %s", file, checks.Few(slices.Compact(lines))), fix)
			}
		}
		if config := h.Kubelet.Sysconfig.Get("CONFIG_FILE"); config != "" && path.Clean(config) != facts.NodeConfig && config != h.Files[facts.NodeConfig].Resolved {
			c.Refuse("node-file-loss", h, fmt.Sprintf("the node runs on %s, and 3.10 reads only %s", config, facts.NodeConfig),
				"copy it there, and change CONFIG_FILE in "+facts.Sysconfig(h.NodeUnit())+" to match")
		}
		unit := facts.UnitFiles(h.NodeUnit())[0]
		lose(unit, addedToUnit(string(h.Files[unit].Content)), "move them into a drop-in, which stays (systemctl edit "+h.NodeUnit()+"), or a flag into an edit of the node's group")
		dropIns := c.Preflight.NodeDropIns[h.Name]
		for _, file := range slices.Sorted(maps.Keys(dropIns)) {
			if slices.ContainsFunc(directives(string(dropIns[file].Content)), func(line string) bool { return strings.HasPrefix(line, "ExecStart=") }) {
				c.Refuse("node-file-loss", h, file+" sets ExecStart, and so would keep 3.10's kubelet from starting", "give the node's group its flags as edits, and take ExecStart out")
			}
		}
		// Settings that cannot make profiles are refused where they are read.
		profiles, _ := templates.Tuned(h.Tuned)
		for _, profile := range profiles {
			fix := "move them into a profile of your own that includes this one, and pick it with tuned-adm"
			if path.Base(profile.Path) == "recommend.conf" {
				fix = "pick the node's profile with tuned-adm, and take the rule out"
			}
			lose(profile.Path, addedToProfile(string(h.Files[profile.Path].Content), string(profile.Content)), fix)
		}
	}
}

// directives lists the NAME=VALUE lines of a unit or a tuned profile.
func directives(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		name, value, found := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		if found && name != "" && name[0] != '#' && name[0] != ';' {
			lines = append(lines, name+"="+strings.Join(strings.Fields(value), " "))
		}
	}
	return lines
}

const stockUnits = `(docker|container-engine|cri-o|chronyd|ntpd|dnsmasq|openvswitch|ovsdb-server|ovs-vswitchd)\.service`

var (
	// stockDirective matches what any release of openshift-ansible 3.9 or 3.10 writes into the node's unit.
	stockDirective = regexp.MustCompile(`^(` + strings.Join([]string{
		`(Description|Documentation|SyslogIdentifier|WantedBy)=.*`,
		`(After|Wants|Requires)=(` + stockUnits + ` ?)+`,
		`Exec(StartPre|StopPost)=.*dnsmasq.*`,
		`ExecStart=/usr/bin/openshift start node( --[\w-]+=\$\{\w+\})+ \$OPTIONS`, `ExecStart=/usr/local/bin/openshift-node`,
		`EnvironmentFile=/etc/sysconfig/(origin|atomic-openshift)-node`, `Environment=GOTRACEBACK=crash`,
		`Type=notify`, `LimitNOFILE=65536`, `LimitCORE=infinity`, `WorkingDirectory=/var/lib/origin/?`,
		`Restart=always`, `RestartSec=5s`, `TimeoutStartSec=300`, `OOMScoreAdjust=-999`, `KillMode=process`,
	}, "|") + `)$`)
	runsContainer = regexp.MustCompile(`(?m)^ExecStart=\S*(docker run|runc) `)
	// stockTuning matches where 3.9's profiles and their rules differ from okdup's.
	stockTuning = regexp.MustCompile(`^(summary=.*|include=.*(virtual|atomic)-guest.*|kernel\.pid_max=131072|fs\.inotify\.max_user_(watches=65536|instances=8192)|/etc/origin/node/node-config\.yaml=\.\*region=infra)$`)
)

// addedToUnit passes over a containerized node's unit, whose lines are about the container.
func addedToUnit(unit string) []string {
	if runsContainer.MatchString(unit) {
		return nil
	}
	return slices.DeleteFunc(directives(unit), stockDirective.MatchString)
}

func addedToProfile(present, wanted string) []string {
	kept := directives(wanted)
	return slices.DeleteFunc(directives(present), func(line string) bool { return slices.Contains(kept, line) || stockTuning.MatchString(line) })
}
