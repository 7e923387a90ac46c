package checks

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file finds what a master accepts at one release, and does not start on at the next.

// dropped is what a release's master no longer takes.
type dropped struct {
	// flags is keyed by the master's set of arguments. None of them had any effect.
	flags map[string][]string
	// gates gives each the reason why it can go.
	gates map[string]string
	// plugins gives each admission plug-in its remedy.
	plugins map[string]string
	other   func(*yamledit.Document) []setting
}

var droppedBy = map[*release.Release]dropped{
	release.V310: {
		flags: map[string][]string{
			"apiServerArguments":  {"experimental-keystone-ca-file", "experimental-keystone-url", "public-address-override"},
			"controllerArguments": {"service-sync-period"},
		},
		gates: map[string]string{
			"AllowExtTrafficLocalEndpoints": "the feature is always on",
			"KubeletConfigFile":             "it does nothing on a master",
			"PVCProtection":                 "claims are protected by default",
		},
		plugins: map[string]string{"PVCProtection": "remove it from the list, and add StorageObjectInUseProtection after the upgrade"},
		other:   nodeController,
	},
	release.V311: {
		flags: map[string][]string{
			"apiServerArguments":  {"authorization-rbac-super-user", "storage-version", "tls-ca-file"},
			"controllerArguments": {"tls-ca-file"},
		},
		gates: map[string]string{"Accelerators": "GPUs need a device plug-in instead"},
		plugins: map[string]string{
			"InitialResources":         "remove it from the list; a LimitRange can give pods default requests",
			"OriginNamespaceLifecycle": "remove it from the list; NamespaceLifecycle does its work",
		},
		other: func(config *yamledit.Document) []setting {
			return slices.Concat(limitedSecrets(config), quotedRates(config))
		},
	},
}

// setting is one thing in a master's files that has to change.
type setting struct{ problem, fix string }

// fatalMasterSettings refuses what would keep a master from starting again, whichever release dropped it.
func fatalMasterSettings(c *Checker) {
	for r := c.Release; r != nil; r = r.Previous() {
		c.refuseDropped(r, c.Starting)
	}
}

// newlyFatalSettings leaves what earlier releases dropped to the operations that lead there.
func newlyFatalSettings(c *Checker) { c.refuseDropped(c.Release, c.Masters()) }

func (c *Checker) refuseDropped(by *release.Release, masters []*facts.Host) {
	for _, h := range masters {
		for _, s := range fatalSettings(by, h.ControlPlane.Config) {
			c.Block("master-setting", h, c.Release.Name+" would not start on "+facts.MasterConfig+": "+s.problem, s.fix)
		}
	}
}

var (
	pluginOrder = yamledit.At("admissionConfig.pluginOrderOverride")
	// pluginLists are the keys in which an unknown plug-in is fatal. In pluginConfig it is not.
	pluginLists = []yamledit.Path{
		pluginOrder, apiArgument("admission-control"), apiArgument("enable-admission-plugins"), apiArgument("disable-admission-plugins"),
	}
)

func apiArgument(name string) yamledit.Path {
	return yamledit.Path{"kubernetesMasterConfig", "apiServerArguments", name}
}

// items splits the values of a flag that takes a list.
func items(values []string) []string { return strings.Split(strings.Join(values, ","), ",") }

func fatalSettings(by *release.Release, config *yamledit.Document) []setting {
	gone, known := droppedBy[by]
	if !known {
		return nil
	}
	found := gone.other(config)
	for _, set := range []string{"apiServerArguments", "controllerArguments", "schedulerArguments"} {
		for _, flag := range gone.flags[set] {
			if key := (yamledit.Path{"kubernetesMasterConfig", set, flag}); config.Has(key) {
				found = append(found, setting{fmt.Sprintf("%s is a flag that it no longer has", key), "remove the key; it never did anything"})
			}
		}
		key := yamledit.Path{"kubernetesMasterConfig", set, "feature-gates"}
		for gate := range gatesIn(config.Strings(key)) {
			if reason, is := gone.gates[gate]; is {
				found = append(found, setting{
					fmt.Sprintf("%s has %s, a gate that it no longer has", key, gate),
					"remove the gate, and the key if no other is left: " + reason,
				})
			}
		}
	}
	for _, key := range pluginLists {
		for _, plugin := range items(config.Strings(key)) {
			if fix, is := gone.plugins[plugin]; is {
				found = append(found, setting{fmt.Sprintf("%s has %s, a plug-in that it no longer has", key, plugin), fix})
			}
		}
	}
	slices.SortFunc(found, func(a, b setting) int { return strings.Compare(a.problem, b.problem) })
	return found
}

// gatesIn maps each gate of a feature-gates flag to its last value.
func gatesIn(values []string) map[string]string {
	gates := map[string]string{}
	for _, gate := range items(values) {
		name, value, _ := strings.Cut(gate, "=")
		gates[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return gates
}

func nodeController(config *yamledit.Document) []setting {
	key := yamledit.At("kubernetesMasterConfig.controllerArguments.controllers")
	names := items(config.Strings(key))
	if !slices.Contains(names, "node") && !slices.Contains(names, "-node") {
		return nil
	}
	return []setting{{
		fmt.Sprintf("%s has node, a controller that it has split in two", key),
		"start it through '*' instead; to switch it off, name -nodeipam and -nodelifecycle after the upgrade",
	}}
}

func limitedSecrets(config *yamledit.Document) []setting {
	key := yamledit.At("serviceAccountConfig.limitSecretReferences")
	// The master reads YAML 1.1, which has several words for true.
	if !slices.Contains([]string{"true", "yes", "y", "on"}, strings.ToLower(config.Text(key))) {
		return nil
	}
	return []setting{{
		fmt.Sprintf("%s is true, which it no longer takes", key),
		"set it to false; to keep the limit, give each service account the annotation kubernetes.io/enforce-mountable-secrets=true",
	}}
}

// quotedRates finds the file's only fractional field. A whole number may stay in quotes.
func quotedRates(config *yamledit.Document) []setting {
	const key = "masterClients.openshiftLoopbackClientConnectionOverrides.qps"
	var found []setting
	config.EachString(func(path yamledit.Path, _ string) {
		if path.String() == key {
			found = append(found, setting{key + " is a string, which it no longer reads as a number", "remove the quotes"})
		}
	})
	return found
}

// gitLabLogins finds the providers for gitlab.com, which change their protocol unless they say which one they want.
func gitLabLogins(c *Checker) {
	const check = "master-setting-loss"
	for _, h := range c.Masters() {
		config := h.ControlPlane.Config
		config.EachString(func(key yamledit.Path, kind string) {
			if kind != "GitLabIdentityProvider" || key[len(key)-1] != "kind" {
				return
			}
			provider := key[:len(key)-1].String()
			address, err := url.Parse(config.Text(yamledit.At(provider + ".url")))
			if err != nil || !strings.EqualFold(address.Hostname(), "gitlab.com") || config.Text(yamledit.At(provider+".legacy")) != "" {
				return
			}
			c.Add(c.LossSeverity(), check, h,
				fmt.Sprintf("%s logs in at gitlab.com with OpenID Connect, so logins through %s fail unless the application there has the scope openid", c.Release, provider),
				"add 'legacy: true' to the provider in "+facts.MasterConfig+"; or grant the scope, and add 'legacy: false'")
		})
	}
}
