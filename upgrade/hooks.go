package upgrade

import (
	"context"
	"fmt"
	"os/exec"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// newAnsible returns nil if no task file is to be run: there is none, or this is a lab.
func (c *Client) newAnsible() *hook.Ansible {
	inv, o, wanted := c.inventory, c.opened.options, c.opened.settings
	if o.Lab != nil || !slices.ContainsFunc(wanted.Listed, (*settings.Host).NeedsAnsible) {
		return nil
	}
	a := &hook.Ansible{
		Inventories: inv.Paths(), Password: o.Password, BecomePassword: o.BecomePassword, Terminal: o.Prompt != nil, Groups: map[string][]string{},
		Variables: map[string]string{"openshift_service_type": wanted.Prefix, "openshift_client_binary": "oc", "first_master_client_binary": "oc"},
	}
	for _, flag := range [][2]string{{"--user=", o.User}, {"--private-key=", o.PrivateKeyFile}, {"--ssh-common-args=", o.SSHArgs}} {
		if flag[1] != "" {
			a.Flags = append(a.Flags, flag[0]+flag[1])
		}
	}
	if o.Become {
		a.Flags = append(a.Flags, "--become")
	}
	for _, vars := range o.ExtraVars {
		a.Flags = append(a.Flags, "--extra-vars="+vars)
	}
	for _, group := range []string{"masters", "etcd", "nodes", "lb"} {
		for _, h := range inv.Hosts(group) {
			a.Groups["oo_"+group+"_to_config"] = append(a.Groups["oo_"+group+"_to_config"], h.Name)
		}
	}
	a.Groups["oo_first_master"], a.Groups["oo_nodes_to_upgrade"] = a.Groups["oo_masters_to_config"][:1], a.Groups["oo_nodes_to_config"]

	// Tasks may print vaulted values that okdup itself never reads.
	vaulted := &remote.Redactor{}
	vaulted.Add(inv.OpenVaults(func(label, password string) {
		a.Vaults = append(a.Vaults, hook.Vault{Label: label, Password: password})
	})...)
	a.Hide = func(line string) string { return c.secrets.RedactOutput(vaulted.Redact(line)) }
	return a
}

// checkHooks checks the hooks of the hosts on which any is still to run.
func (s *session) checkHooks(ctx context.Context, in checks.Input, tasks steps.Tasks) diag.Findings {
	var hosts []*settings.Host
	for _, h := range in.Affected(func(e change.Effects) bool { return e.RunsHooks }) {
		wanted := *h.Host
		if tasks.Script != nil {
			wanted.Hooks = append(slices.Clone(wanted.Hooks), tasks.Hook())
		}
		hosts = append(hosts, &wanted)
	}
	return append(s.checkHookFiles(ctx, hosts, s.options.Prompt != nil), s.missingInterpreters(ctx, hosts)...)
}

// checkHookFiles needs no cluster. answered says whether somebody can answer a task that asks.
func (s *session) checkHookFiles(ctx context.Context, hosts []*settings.Host, answered bool) (findings diag.Findings) {
	_, errAnsible := exec.LookPath(hook.Program)
	seen := map[*hook.File]bool{}
	for _, h := range hosts {
		for _, k := range h.Hooks {
			if seen[k.File] {
				continue
			}
			seen[k.File] = true
			switch {
			case k.Fault != nil:
				f := hookFinding(k, k.Fault.Problem, k.Fault.Fix)
				if k.Fault.Line > 0 {
					f.File, f.Line = k.Path, k.Fault.Line
				}
				f.Blocking = true
				findings = append(findings, f)
			case !k.IsTasks():
			case errAnsible == nil:
				findings = append(findings, s.checkTasks(ctx, k, answered)...)
			default:
				f := hookFinding(k, "holds Ansible tasks, and there is no "+hook.Program+" on PATH", "install Ansible on this machine, or rewrite the hook as a script")
				f.Blocking = s.options.Lab == nil
				findings = append(findings, f)
			}
			if k.IsTasks() && s.options.Lab != nil {
				f := hookFinding(k, "is not run: with --lab nothing runs on this machine, "+hook.Program+" included", "try its tasks separately, on a test host")
				f.Severity = diag.Warning
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (s *session) checkTasks(ctx context.Context, k settings.Hook, answered bool) (findings diag.Findings) {
	if k.Fact != "" {
		findings = append(findings, hookFinding(k, "uses "+k.Fact+", a fact that only openshift-ansible gathers", "use an inventory variable, one of Ansible's own facts, or the value itself"))
	}
	if s.ansible == nil {
		return findings
	}
	if k.Asks && !answered {
		findings = append(findings, hookFinding(k, "pauses for an answer, and without a terminal Ansible would not wait for one", "run okdup on a terminal"))
	}
	if err := s.ansible.Check(ctx, k.File); err != nil {
		findings = append(findings, hookFinding(k, "fails Ansible's syntax check: "+err.Error(), "correct it; a module or role of openshift-ansible needs ANSIBLE_LIBRARY or ANSIBLE_ROLES_PATH"))
	}
	return findings
}

func (s *session) missingInterpreters(ctx context.Context, hosts []*settings.Host) diag.Findings {
	found := make([]diag.Findings, len(hosts))
	var group errgroup.Group
	group.SetLimit(s.observer.Forks)
	for i, h := range hosts {
		group.Go(func() error {
			// Reading the host has shown that it has bash.
			asked := []string{"bash", "/bin/bash", "/bin/sh"}
			for _, k := range h.Hooks {
				if len(k.Interpreter) == 0 || slices.Contains(asked, k.Program()) {
					continue
				}
				asked = append(asked, k.Program())
				if has, err := host.HasProgram(ctx, s.observer.Conns[h.Name], k.Program()); !has {
					f := hookFinding(k, "needs "+k.Program()+", which the host lacks", "install it there, or change the #! line")
					f.Host = h.Name
					if err != nil {
						f.Message, f.Fix = err.Error(), "plan again"
					}
					found[i] = append(found[i], f)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is a finding
	return slices.Concat(found...)
}

func hookFinding(k settings.Hook, problem, fix string) diag.Finding {
	return diag.Finding{
		Check: "hook", Severity: diag.Error, File: k.At.File, Line: k.At.Line,
		Message: fmt.Sprintf("%s (%s) %s", k.Point, k.Path, problem), Fix: fix,
	}
}

// offlineWork is the hosts that a step is for, and their hooks, which the inventory alone tells.
func (s *session) offlineWork(step steps.Step, hosts []*settings.Host) []Work {
	if len(hosts) == 0 {
		return []Work{{Changes: []Change{}}}
	}
	var all []Work
	for _, h := range hosts {
		if step.Only != nil && !step.Only(h) {
			continue
		}
		changes := []Change{}
		if k, set := h.HookAt(step.Hook); set {
			changes = s.show([]change.Description{change.Hook{Hook: k, Ansible: s.ansible}.Describe()})
		}
		i := slices.IndexFunc(all, func(w Work) bool { return fmt.Sprint(w.Changes) == fmt.Sprint(changes) })
		if i < 0 {
			i, all = len(all), append(all, Work{Changes: changes})
		}
		all[i].Hosts = append(all[i].Hosts, h.Name)
	}
	return all
}
