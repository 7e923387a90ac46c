package upgrade

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var hostileSeed = flag.Uint64("hostile.seed", 1, "join the hostile texts in another order")

// canary is in a folder that the hosts share with their pods.
const canary = "/etc/origin/node/injected"

// hostileTexts each make the canary if a shell takes them for code, or start a line with "injected" if a file takes them for its syntax.
var hostileTexts = []string{
	"$(>" + canary + ")", "`>" + canary + "`", ";>" + canary + ";", "';>" + canary + ";'", `";>` + canary + `;"`, "\n>" + canary + "\n",
	"\ninjected: 1\n", "\ninjected=1\n", "\rinjected=1", "--injected=1", " --injected=1", "%n%", "${injected?}", `\`, " #: &a *b [{", "../injected",
}

// textForms are what any variable is tried as. The prefixes get past a check that looks only at the start.
var textForms = []string{`"%s"`, `["%s"]`, `{"%s": "%[1]s"}`, `"v3.10%s"`, `"-3.10.0%s"`, `"1%s"`, `"/a%s"`, `"a.test/a/${component}:v3.10%s"`}

const roles = `"node-role.kubernetes.io/master=true", "node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/compute=true"`

func groupsWith(more string) string {
	return `[{"name": "all", "labels": [` + roles + `]` + more + `}, {"name": "workers", "labels": ["node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/compute=true"]` + more + `}]`
}

// ownForms are for the variables whose structure no guess would hit.
var ownForms = map[string][]string{
	"openshift_additional_repos": {`[{"name": "a%s", "baseurl": "a"}]`, `[{"name": "a", "description": "%s", "baseurl": "https://a.test/%[1]s", "gpgkey": "%[1]s"}]`},
	"openshift_hosted_routers":   {`[{"name": "router"}, {"name": "%s", "namespace": "%[1]s"}]`},
	"openshift_node_groups": {
		groupsWith(`, "edits": [{"key": "kubeletArguments.lock-file", "value": ["/run/%[1]s"]}]`),
		groupsWith(`, "edits": [{"key": "kubeletArguments.%[1]s", "value": ["a"]}]`),
		strings.Replace(groupsWith(""), roles, roles+`, "a=%s"`, 1),
		strings.Replace(groupsWith(""), "[", `[{"name": "%s", "labels": ["a=b"]}, `, 1),
	},
}

// assignment is a variable with hostile text in one form.
type assignment struct{ name, form, text string }

// siege finds the variables that okdup reads, and the worst values that it accepts for them.
type siege struct {
	*rehearsal
	t    *testing.T
	file string
}

// set gives every host these values, each on the line that follows from its index.
func (s *siege) set(values []assignment) {
	var lines []string
	for _, a := range values {
		text := a.text
		if strings.HasSuffix(a.name, "_hook") && a.form == textForms[0] {
			text = filepath.Dir(s.file) + "/hook" + text
			s.check(errors.Join(os.MkdirAll(filepath.Dir(text), 0o700), os.WriteFile(text, []byte("#!/bin/bash\n"), 0o600)))
		}
		quoted, _ := json.Marshal(text) // a string always encodes
		lines = append(lines, fmt.Sprintf("%q: "+strings.ReplaceAll(strings.ReplaceAll(a.form, "%s", "%[2]s"), "%[1]s", "%[2]s"), a.name, quoted[1:len(quoted)-1]))
	}
	s.check(os.WriteFile(s.file, []byte("{"+strings.Join(lines, ",\n")+"}"), 0o600))
}

func (s *siege) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// variables also finds those that are read only once another is set.
func (s *siege) variables() []string {
	var names []string
	for known := -1; len(names) > known; {
		known = len(names)
		for _, text := range []string{"true", "false"} {
			var values []assignment
			for _, name := range names {
				values = append(values, assignment{name, `"%s"`, text})
			}
			s.set(values)
			inv, err := inventory.Load(inventory.Options{Paths: []string{s.options.Inventory}, ExtraVars: s.options.ExtraVars})
			s.check(err)
			_, _ = settings.Read(inv, inventory.Connection{}, release.Default) // only what it asks for counts here
			names = slices.Compact(slices.Sorted(slices.Values(append(names, inv.Asked()...))))
		}
	}
	return names
}

// refusals are the errors of a plan, made offline or on the lab.
func (s *siege) refusals(values []assignment, offline bool) diag.Findings {
	s.set(values)
	client, err := Open(s.options)
	findings, refused := errors.AsType[diag.Findings](err)
	if !refused {
		s.check(err)
		defer client.Close()
		plan := client.PlanOffline()
		if !offline && plan.Findings.Err() == nil {
			plan, err = client.Plan(s.t.Context())
			s.check(err)
		}
		findings = plan.Findings
	}
	return slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
}

// accepted drops the values that a plan refuses: by the lines that it names, or else by halving.
func (s *siege) accepted(values []assignment, offline bool) []assignment {
	// So many at the start are known to pass.
	for good := 0; ; {
		findings := s.refusals(values, offline)
		if len(findings) == 0 {
			return values
		}
		var kept []assignment
		for i, a := range values {
			if !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.File == s.file && f.Line == i+1 }) {
				kept = append(kept, a)
			}
		}
		switch bad := len(values); {
		case bad == 0:
			s.t.Fatalf("the cluster itself is refused: %v", findings)
		case len(kept) < bad:
			good = 0
		default:
			for bad-good > 1 {
				if middle := (good + bad) / 2; len(s.refusals(values[:middle], offline)) == 0 {
					good = middle
				} else {
					bad = middle
				}
			}
			kept = slices.Delete(kept, good, bad)
		}
		values = kept
	}
}

// worst joins, for each variable, all the texts that an offline plan accepts in the form that takes the most.
func (s *siege) worst(names []string, random *rand.Rand) []assignment {
	texts := slices.Clone(hostileTexts)
	random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	best := map[string]assignment{}
	for i := range textForms {
		joined := map[string]assignment{}
		for _, text := range texts {
			var values []assignment
			for _, name := range names {
				if forms := append(slices.Clone(ownForms[name]), textForms...); best[name].text == "" || i < len(ownForms[name]) {
					values = append(values, assignment{name, forms[i], joined[name].text + text})
				}
			}
			for _, a := range s.accepted(values, true) {
				joined[a.name] = a
			}
		}
		for name, a := range joined {
			if len(a.text) > len(best[name].text) {
				best[name] = a
			}
		}
	}
	return slices.SortedFunc(maps.Values(best), func(a, b assignment) int { return strings.Compare(a.name, b.name) })
}

func TestHostileTextIsRefusedOrStaysText(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("hundreds of plans, and an upgrade")
	}
	t.Parallel()
	s := &siege{rehearsal: rehearse(t, "small.ini"), t: t, file: filepath.Join(t.TempDir(), "hostile.json")}
	s.options.ExtraVars = []string{"@" + s.file}
	names := s.variables()
	values := s.accepted(s.worst(names, rand.New(rand.NewPCG(*hostileSeed, 0))), false)
	t.Logf("okdup reads %d variables, and accepts hostile text in %d", len(names), len(values))
	s.set(values)
	outcome, err := s.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
	if err != nil || !outcome.Complete || len(s.Violations()) > 0 {
		t.Errorf("what the plan accepted did not upgrade: %v %v", err, s.Violations())
	}
	const injected = `ls -d ` + canary + ` 2>/dev/null; grep -r -l -E '^[[:space:]]*injected' /etc /usr/local /root /var/lib/origin; true`
	for _, host := range []string{"m1.test", "n1.test"} {
		if found := s.must(t, host, injected); found != "" {
			t.Errorf("on %s, text became code or syntax in:\n%s", host, found)
		}
	}

	// The test proves nothing unless such text does arrive, and would be noticed if it ran.
	arrived := map[string]string{}
	for _, a := range values {
		arrived[a.name] = a.text
	}
	login := dockerauth.Encode(arrived["oreg_auth_user"], arrived["oreg_auth_password"])
	if stored := s.must(t, "n1.test", "cat /root/.docker/config.json"); !strings.Contains(stored, login) || !strings.Contains(arrived["oreg_auth_password"], hostileTexts[0]) {
		t.Errorf("the login %q is not in %s", arrived["oreg_auth_password"], stored)
	}
	s.must(t, "n1.test", `pgrep -f 'kubelet .*--lock-file=/run/.*[$][(]>'`)
	if found := s.must(t, "n1.test", hostileTexts[0]+"; echo injected=1 >/etc/a; "+injected); strings.Count(found, "\n") != 2 {
		t.Errorf("a text that did run left only: %s", found)
	}
}
