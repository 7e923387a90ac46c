package nodegroup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// maxConfigMapSize is the API server's limit.
const maxConfigMapSize = 1 << 20

// checkGroup reports what is wrong with a group's edits and with the configuration that they make.
func (s *Set) checkGroup(g *group, b built) diag.Findings {
	if len(g.edits) == 0 {
		return nil
	}
	findings := slices.Concat(s.checkSteps(g, b), s.checkOverridden(g, b), s.checkCarried(g, b))
	// The gates are judged as the edits wrote them, so that the corrected form resembles the edit.
	document := set(b.config, gatesKey, get(b.edited, gatesKey))
	for _, parent := range []string{"kubeletArguments", "servingInfo"} {
		if value := get(b.edited, parent); value.Kind() != pyvalue.Dict && value.Kind() != pyvalue.None {
			document = set(document, parent, value)
		}
	}
	problems := without(s.settings.problems(document), s.settings.problems(s.settings.base))
	written := s.settings.problems(b.config)
	if !slices.ContainsFunc(problems, func(p nodeconfig.Problem) bool { return p.Key == gatesKey }) {
		problems = append(problems, slices.DeleteFunc(slices.Clone(written), func(p nodeconfig.Problem) bool { return p.Key != gatesKey })...)
	}
	for _, p := range problems {
		fix := "correct the edit of " + p.Key + ", or remove it"
		switch {
		case p.MeantKey != "" && get(b.edited, p.Key).Kind() == pyvalue.None && p.Check == nodeconfig.CheckValue:
			fix = "add the edit " + correctedEdit(p.MeantKey, p.MeantValue)
		case p.MeantKey != "" && p.MeantValue.Kind() != pyvalue.None:
			fix = "write the edit as " + correctedEdit(p.MeantKey, p.MeantValue)
		case p.MeantKey != "":
			fix = "write " + p.MeantKey + " in the edit's key"
		}
		found := s.about(g.name, p.Check, severityOf(p), p.Key+": "+p.Reason, fix)
		// Some mistakes of an edit do not reach the file, and those can be waived.
		found.Blocking = p.Fatal() && slices.ContainsFunc(written, func(w nodeconfig.Problem) bool { return w.Certain() && w.Key == p.Key })
		findings = append(findings, found)
	}
	if b.config.Size() > maxConfigMapSize {
		findings = append(findings, s.about(g.name, checkEdit, diag.Error, "its configuration is larger than the 1 MiB that a ConfigMap holds", "shorten its edits"))
	}
	return findings
}

// without drops the problems that are already known.
func without(problems, known []nodeconfig.Problem) []nodeconfig.Problem {
	seen := map[[2]string]bool{}
	for _, p := range known {
		seen[[2]string{p.Key, p.Reason}] = true
	}
	return slices.DeleteFunc(problems, func(p nodeconfig.Problem) bool { return seen[[2]string{p.Key, p.Reason}] })
}

// correctedEdit spells an edit that sets exactly this value.
func correctedEdit(key string, value pyvalue.Value) string {
	if nodeconfig.IsSecret(key) || value.Contains(nodeconfig.HoldsSecret) {
		value = list("...")
	}
	return exactEdit(key, value).Repr()
}

func exactEdit(key string, value pyvalue.Value) pyvalue.Value {
	entry := editLiteral(key, value)
	if e, err := yedit.Parse(entry); err != nil || e.Value.Kind() != value.Kind() || !e.Value.Equal(value) {
		entry = entry.With("value_type", pyvalue.NewString("str"))
	}
	return entry
}

// checkSteps reports edits that fail, do nothing, or undo other settings.
func (s *Set) checkSteps(g *group, b built) diag.Findings {
	var findings diag.Findings
	for i, step := range b.steps {
		report := func(severity diag.Severity, message, fix string) {
			findings = append(findings, s.editFinding(g, step.edit, severity, message, fix))
		}
		if step.err != nil {
			message := step.err.Error()
			if errors.As(step.err, &yedit.Skipped{}) {
				message += ", so the edit would be skipped"
			}
			report(diag.Error, message, step.fix())
			continue
		}
		if spelled := step.path.String(); strings.TrimRight(step.Key, ". \n") != spelled && strings.ReplaceAll(step.Key, ".[", "[") != spelled {
			report(diag.Warning, "every character but letters, digits and -_/ splits a key, so this one is read as "+spelled, "write the key as "+spelled+" if that is meant")
		}
		if step.Action == yedit.Append || step.Action == yedit.Update {
			continue
		}
		if lost := erasedKeys(step); len(lost) > 0 {
			report(diag.Warning, "it replaces the whole map, and so erases "+strings.Join(lost, ", "), "add 'action': 'update' to merge, or edit each key on its own")
			continue
		}
		for _, earlier := range b.steps[:i] {
			if earlier.err == nil && earlier.path.Within(step.path) && !earlier.path.Get(earlier.after).Equal(earlier.path.Get(step.after)) && step.path.String() != gatesKey {
				report(diag.Warning, fmt.Sprintf("it overrides edit %d", earlier.number), "keep one of the two")
				break
			}
		}
	}
	return findings
}

func (s step) fix() string {
	value := s.Value
	if top := s.path.Maps(); len(top) == 2 && strings.HasSuffix(top[0].Name, "Arguments") {
		value = nodeconfig.AsStrings(value)
	}
	switch {
	case errors.Is(s.err, yedit.ErrMalformedKey) && len(s.path) > 0:
		return "write the key as " + s.path.String()
	case errors.Is(s.err, yedit.ErrNotList), errors.Is(s.err, yedit.ErrNoTarget):
		return "set the value instead: " + correctedEdit(s.path.String(), value)
	case errors.Is(s.err, yedit.ErrNoSuchItem), errors.Is(s.err, yedit.ErrNoElement):
		return "use 'action': 'append' on " + s.path.Maps().String() + " to add an element, or set the whole list"
	}
	return "correct the key or the value, as in " + editExample
}

// erasedKeys are the settings that vanish when a map is replaced, but for those that are put back.
func erasedKeys(s step) []string {
	var lost []string
	for name, value := range s.path.Get(s.before).All() {
		key := s.path.String() + "." + name.String()
		restored := key == gatesKey || key == labelsKey || slices.ContainsFunc(bootstrapKeys, func(k forcedKey) bool { return k.key == key })
		if _, kept := s.path.Get(s.after).Lookup(name); !kept && !restored && value.Kind() != pyvalue.None {
			lost = append(lost, name.String())
		}
	}
	return lost
}

// checkOverridden reports edits of the keys that are set after all edits.
func (s *Set) checkOverridden(g *group, b built) diag.Findings {
	var findings diag.Findings
	for _, forced := range bootstrapKeys {
		if value := get(b.edited, forced.key); value.Truth() && !value.Equal(forced.value) {
			findings = append(findings, s.about(g.name, checkEdit, diag.Warning,
				fmt.Sprintf("the edit of %s has no effect: bootstrapping needs %s there", forced.key, forced.value.Repr()), "remove the edit"))
		}
	}
	_, gates := nodeconfig.Pairs(b.gates, "=")
	for _, name := range requiredGates {
		if isOff(gates[name]) {
			findings = append(findings, s.about(g.name, checkEdit, diag.Warning,
				fmt.Sprintf("the edit of %s cannot turn %s off: bootstrapping needs it", gatesKey, name), "remove "+name+" from the edit"))
		}
	}
	edited := strings.Split(strings.Join(spelledLabels(get(b.edited, labelsKey)), ","), ",")
	if lost := slices.DeleteFunc(edited, func(l string) bool { return l == "" || slices.Contains(g.labels, l) }); len(lost) > 0 {
		findings = append(findings, s.about(g.name, checkEdit, diag.Error,
			fmt.Sprintf("the edit of %s would be lost: the group's labels replace that key", labelsKey),
			"remove the edit and write 'labels': "+list(slices.Concat(g.labels, lost)...).Repr()))
	}
	return findings
}

var perNodeKeys = []string{"nodeName", "nodeIP", "kubeletArguments.hostname-override", "kubeletArguments.node-ip"}

// checkPerNode refuses to give several nodes one identity.
func (s *Set) checkPerNode(g *group) diag.Findings {
	var findings diag.Findings
	for _, key := range perNodeKeys {
		if len(g.hosts) > 1 && get(g.config, key).Truth() {
			findings = append(findings, s.about(g.name, checkEdit, diag.Error,
				fmt.Sprintf("%s must differ from node to node, but the group has %d nodes", key, len(g.hosts)), "give each of these nodes a group of its own"))
		}
	}
	return findings
}
