package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// begun is a goal that only tells whether a master has changed.
type begun struct {
	target.Goal
	mastersChanged bool
}

func (b begun) MastersAsFound(*target.View) bool { return !b.mastersChanged }

func mastersChanged(_ *testing.T, in *checks.Input) { in.Goal = begun{in.Goal, true} }

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func written(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func variables(lines string) edit {
	return func(t *testing.T, in *checks.Input) {
		inv, err := inventory.Load(inventory.Options{Paths: []string{written(t, "[masters]\nm1\n[all:vars]\n"+lines)}})
		if err != nil {
			t.Fatal(err)
		}
		read, _ := settings.Read(inv, inventory.Connection{}, release.V311)
		in.Settings.AddOns = read.AddOns
	}
}

func deployment(namespace, template string) edit {
	return func(t *testing.T, in *checks.Input) {
		name := kube.Deployments.Ref(namespace, "web").Workload()
		in.Preflight.Ahead.Templates = append(in.Preflight.Ahead.Templates, facts.PodTemplate{Of: name, PodTemplate: decoded[kube.PodTemplate](t, template)})
	}
}

func runningPod(text string) edit {
	return func(t *testing.T, in *checks.Input) { in.API.Pods = append(in.API.Pods, decoded[kube.Pod](t, text)) }
}

func ahead(text string) edit {
	return func(t *testing.T, in *checks.Input) { in.Preflight.Ahead = decoded[*facts.Ahead](t, text) }
}

func TestWhatTheNextReleaseChangesIsFoundFromEitherRelease(t *testing.T) {
	const (
		sysctl   = "annotations: {security.alpha.kubernetes.io/unsafe-sysctls: 'net.core.somaxconn=9,kernel.msgmax=1'}"
		gitLab   = "oauthConfig: {identityProviders: [{provider: {kind: GitLabIdentityProvider, url: 'https://%s/', legacy: %s}}]}"
		noAddOns = "openshift_console_install=false\nopenshift_cluster_monitoring_operator_install=no\n"
	)
	fast, critical := deployment("shop", "spec: {priorityClassName: fast}"), "spec: {priorityClassName: system-node-critical}"
	scaler := ahead("autoscalers: [{metadata: {namespace: shop, name: web}}]")
	heapster := runningPod("metadata: {namespace: openshift-infra, labels: {metrics-infra: heapster}}")
	metricsServer := func(t *testing.T, in *checks.Input) {
		in.API.APIServices = decoded[[]kube.APIService](t, "[{metadata: {name: v1beta1.metrics.k8s.io}}]")
	}
	monitored := func(t *testing.T, in *checks.Input) {
		in.Preflight.Namespaces = decoded[[]kube.Object](t, "[{metadata: {name: openshift-monitoring}}]")
	}
	oldHook := func(t *testing.T, in *checks.Input) {
		script := hook.Read(written(t, "#!/bin/sh\n\noc env dc/a A=1\n"))
		for _, h := range in.Hosts {
			h.Hooks = []settings.Hook{{File: script}}
		}
	}
	for name, row := range map[string]struct {
		edits edits
		want  []string
	}{
		"nothing":                       {},
		"a flag":                        {edits{config("kubernetesMasterConfig: {apiServerArguments: {tls-ca-file: [a]}}"), mastersChanged}, []string{"error master-setting firm"}},
		"what 3.10 dropped":             {edits{config("kubernetesMasterConfig: {apiServerArguments: {feature-gates: [PVCProtection=true]}}")}, nil},
		"gitlab.com":                    {edits{config(fmt.Sprintf(gitLab, "gitlab.com", "null"))}, []string{"error master-setting-loss"}},
		"gitlab.com, as before":         {edits{config(fmt.Sprintf(gitLab, "gitlab.com", "true"))}, nil},
		"another GitLab":                {edits{config(fmt.Sprintf(gitLab, "gitlab.test", "null"))}, nil},
		"sysctls in a template":         {edits{deployment("shop", "metadata: {"+sysctl+"}")}, []string{"sysctls: Deployment shop/web"}},
		"sysctls in a pod":              {edits{runningPod("metadata: {namespace: a, name: b, " + sysctl + "}")}, []string{"error pod-sysctls"}},
		"sysctls, once begun":           {edits{runningPod("metadata: {" + sysctl + "}"), mastersChanged}, []string{"warning pod-sysctls"}},
		"sysctls in a finished pod":     {edits{runningPod("{metadata: {" + sysctl + "}, status: {phase: Succeeded}}")}, nil},
		"sysctls half carried":          {edits{runningPod("{metadata: {" + sysctl + "}, spec: {securityContext: {sysctls: [{name: kernel.msgmax}]}}}")}, []string{"pod-sysctls"}},
		"sysctls carried":               {edits{runningPod("{metadata: {" + sysctl + "}, spec: {securityContext: {sysctls: [{name: kernel.msgmax}, {name: net.core.somaxconn}]}}}")}, nil},
		"an SCC that allows no sysctl":  {edits{ahead("constraints: [{metadata: {name: a}}, {metadata: {name: b, annotations: {security.alpha.kubernetes.io/sysctls: ''}}}]")}, []string{"no unsafe one: b"}},
		"a missing class":               {edits{fast}, []string{"does not exist: Deployment shop/web (fast)"}},
		"a class that exists":           {edits{ahead("priorityClasses: [{metadata: {name: fast}}]"), fast}, nil},
		"a system class":                {edits{deployment("openshift", critical)}, []string{"error priority-class"}},
		"a system class at home":        {edits{deployment("openshift-sdn", critical), deployment("kube-system", critical)}, nil},
		"priorities off":                {edits{fast, config("kubernetesMasterConfig: {apiServerArguments: {feature-gates: [PodPriority=false]}}")}, nil},
		"their plug-in left out":        {edits{fast, config("admissionConfig: {pluginOrderOverride: [LimitRanger]}")}, nil},
		"autoscalers on Heapster":       {edits{scaler, heapster}, []string{"would stop scaling: shop/web"}},
		"autoscalers without metrics":   {edits{scaler}, nil},
		"autoscalers on metrics-server": {edits{scaler, heapster, metricsServer}, nil},
		"a hook":                        {edits{oldHook}, []string{"error hook-command line 3"}},
		"a hook, when resuming":         {edits{oldHook, resuming}, []string{"warning hook-command"}},
		"the default add-ons":           {edits{variables("")}, []string{"playbooks/openshift-console/config.yml", "info new-add-on"}},
		"an add-on that is there":       {edits{variables(""), monitored}, []string{"the admin console"}},
		"add-ons that are asked for":    {edits{variables(noAddOns + "openshift_metrics_install_metrics=true\nopenshift_enable_olm=true")}, []string{"metrics-server/config", "olm/config"}},
	} {
		for _, version := range []string{factstest.Old, factstest.New} {
			t.Run(name+"/"+version, func(t *testing.T) {
				in := checks.Input{}
				cluster(version, "m1", "w1", "w2")(t, &in)
				in.Release, in.Goal = release.V311, begun{Goal: in.Goal}
				in.Settings.AddOns.New, in.Preflight.Ahead = nil, &facts.Ahead{}
				for _, edit := range row.edits {
					edit(t, &in)
				}
				var found []string
				for _, f := range in.Run(checks.NextRelease...) {
					words := []string{string(f.Severity), f.Check}
					if f.Blocking {
						words = append(words, "firm")
					}
					found = append(found, fmt.Sprintf("%s line %d: %s; %s", strings.Join(words, " "), f.Line, f.Message, f.Fix))
				}
				factstest.WantEach(t, name, found, row.want...)
			})
		}
	}
}
