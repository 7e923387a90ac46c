package from39

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file finds what a person gave the services that become pods. Values are never shown: they may be secrets.

// masterEnvironment matters because the two services' environments become one file, read inside a pod.
func masterEnvironment(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		apiFile, controllersFile := facts.Sysconfig(h.APIUnit()), facts.Sysconfig(h.ControllersUnit())
		if c.PartWay(h) || !h.Files[apiFile].Exists() {
			continue
		}
		api, controllers := envfile.Parse(h.Files[apiFile].Content), envfile.Parse(h.Files[controllersFile].Content)
		present := envfile.Parse(h.Files[facts.MasterEnv].Content)
		var differing, spreading, unseen []string
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(api.Keys(), controllers.Keys())))) {
			values := slices.Compact(slices.DeleteFunc([]string{present.Get(key), api.Get(key), controllers.Get(key)}, func(value string) bool { return value == "" }))
			switch {
			case len(values) == 0 || slices.Contains([]string{"OPTIONS", "IMAGE_VERSION", "PATH"}, key):
			case key == "CONFIG_FILE":
				otherConfig(c, h, values)
			case len(values) > 1:
				differing = append(differing, key)
			case key == "AWS_SECRET_ACCESS_KEY": // base64, which may begin with a slash
			case path.IsAbs(values[0]) && !facts.SeenByPods(path.Clean(values[0])) && !slices.Contains(h.CloudFiles(), values[0]):
				unseen = append(unseen, key)
			case strings.HasSuffix(strings.ToUpper(key), "_PROXY") && (api.Get(key) == "" || controllers.Get(key) == ""):
				spreading = append(spreading, key)
			}
		}
		if len(differing) > 0 {
			c.Refuse("master-environment", h, fmt.Sprintf("the API and the controllers will share %s, and have different values of %s", facts.MasterEnv, checks.Few(differing)),
				fmt.Sprintf("make %s and %s agree, or keep the API's values with --skip-check master-environment", apiFile, controllersFile))
		}
		if len(unseen) > 0 {
			c.Refuse("master-environment", h, "these variables of the master name paths that its pods will not see: "+checks.Few(unseen), "move the files into "+facts.MasterDir+", and change the variables to match")
		}
		if len(spreading) > 0 {
			c.Warn("master-environment", h, fmt.Sprintf("only one of the API and the controllers has %s, and both will", checks.Few(spreading)), "make sure that NO_PROXY covers etcd, the nodes and the service network")
		}
	}
}

func otherConfig(c *checks.Checker, h *facts.Host, configs []string) {
	for _, config := range configs {
		if path.Clean(config) != facts.MasterConfig && config != h.Files[facts.MasterConfig].Resolved {
			c.Refuse("master-environment", h, fmt.Sprintf("the master runs on %s, and 3.10 reads only %s", config, facts.MasterConfig), "copy it there, and change CONFIG_FILE to match")
		}
	}
}

// withoutEffectInPod matches what the installer writes, and what only says how systemd starts and stops a service.
var withoutEffectInPod = regexp.MustCompile(`^(` + strings.Join([]string{
	`(Description|Documentation|After|Before|Wants|Requires|PartOf|WantedBy|Type|User|WorkingDirectory|SyslogIdentifier|Restart\w*|Timeout\w*|StartLimit\w*|Kill\w*|Limit\w+)=.*`,
	`Environment=GOTRACEBACK=crash`, `EnvironmentFile=-?(/etc/sysconfig/[\w-]+-master-(api|controllers)|/etc/etcd/etcd\.conf)`,
	`ExecStart=(/usr/bin/openshift start master (api|controllers) --config=\$\{CONFIG_FILE\} \$OPTIONS|/usr/bin/etcd)?`,
	`ExecStart=/bin/bash -c "GOMAXPROCS=\$\(nproc\) /usr/bin/etcd( --[\w-]+=\\"\$\{ETCD_\w+\}\\")*"`,
}, "|") + `)$`)

func masterUnits(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		files := maps.Clone(c.Preflight.DropIns[h.Name])
		if files == nil || c.PartWay(h) {
			continue
		}
		for _, file := range slices.Concat(facts.UnitFiles(h.APIUnit()), facts.UnitFiles(h.ControllersUnit()), []string{facts.EtcdLocalUnit}) {
			if !runsContainer.Match(h.Files[file].Content) {
				files[file] = h.Files[file]
			}
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			var lost []string
			for _, line := range slices.DeleteFunc(directives(string(files[file].Content)), withoutEffectInPod.MatchString) {
				name, _, _ := strings.Cut(line, "=")
				lost = append(lost, name)
			}
			if len(lost) > 0 && (h.Etcd && !h.EtcdConverted() || !strings.Contains(file, "/etcd.service")) {
				c.Refuse("master-unit-loss", h, fmt.Sprintf("the service becomes a pod, which would lose what %s sets: %s", file, checks.Few(slices.Compact(lost))),
					"move variables into the service's sysconfig file or etcd.conf, and flags into its configuration; accept the rest with --skip-check master-unit-loss")
			}
		}
	}
}
