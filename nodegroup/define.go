package nodegroup

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// The checks of this package, besides those of nodeconfig.
const (
	checkDefinition = "node-group-definition"
	checkLabel      = "node-group-label"
	checkRole       = "node-group-role"
	checkMembership = "node-group-membership"
	checkEdit       = "node-group-edit"
	checkSetting    = "node-group-setting"
	checkIgnored    = "node-variable-ignored"
	checkLive       = "node-config-live"
	checkAssumed    = "node-config-assumed"
	checkNotCarried = "suggest-not-carried"
)

const (
	editExample = "{'key': 'kubeletArguments.max-pods', 'value': ['40']}"
	// Edits are compared with each other, so their number is bounded.
	maxEdits = 1000
)

// define adds and checks the group that one entry of openshift_node_groups describes.
func (s *Set) define(number int, entry pyvalue.Value) diag.Findings {
	nameValue, _ := entry.Get("name")
	if !nameValue.Truth() || nameValue.Depth() > 0 {
		fix := "write it like " + groupExample
		if typo := misspelling(entry, "name"); typo != "" {
			fix = fmt.Sprintf("write 'name' for '%s'", typo)
		}
		return diag.Findings{finding(checkDefinition, diag.Error, s.where, fmt.Sprintf("entry %d of %s has no name", number, groupsVariable), fix)}
	}
	g := &group{name: nameValue.Written(), entry: entry, passage: s.passage}
	var findings diag.Findings
	if s.byName[g.name] != nil {
		findings = append(findings, s.about(g.name, checkDefinition, diag.Error, "it is defined twice", "merge the two definitions, or rename one"))
	} else {
		s.groups, s.byName[g.name] = append(s.groups, g), g
	}
	findings = slices.Concat(findings, s.checkName(g.name), s.checkFields(g.name, "", entry, []string{"name", "labels", "edits"}),
		s.readLabels(g, entry), s.readEdits(g, entry))
	b := g.build(s.settings.base)
	g.config = b.config
	return append(findings, s.checkGroup(g, b)...)
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]+`)

func (s *Set) checkName(name string) diag.Findings {
	meant := cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), ".-"), "group")
	switch {
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		fix := "rename it, here and in its hosts' " + groupNameVariable
		if len(validation.IsDNS1123Subdomain(meant)) == 0 {
			fix = fmt.Sprintf("rename it to %s, here and in its hosts' %s", meant, groupNameVariable)
		}
		return diag.Findings{s.about(name, checkDefinition, diag.Error,
			"the name is not valid for a ConfigMap, which takes up to 253 lower-case letters, digits, dashes and dots", fix)}
	case len(name) == 1:
		return diag.Findings{s.about(name, checkDefinition, diag.Error,
			"the sync pod of openshift-ansible does not see a name of one character", "rename it to node-config-"+name)}
	}
	return nil
}

// checkFields reports keys that nothing reads. One that looks like a missing key has lost something.
func (s *Set) checkFields(group, subject string, entry pyvalue.Value, known []string) diag.Findings {
	var findings diag.Findings
	for key := range entry.All() {
		if slices.Contains(known, key.String()) {
			continue
		}
		message := fmt.Sprintf("%sthe key '%s' is ignored", subject, key)
		severity, fix := diag.Warning, "remove it; the keys are "+strings.Join(known, ", ")
		if meant := suggest.Closest(key.String(), known); meant != "" {
			message += fmt.Sprintf("; did you mean '%s'?", meant)
			severity, fix = diag.Error, fmt.Sprintf("write '%s' for '%s'", meant, key)
		}
		findings = append(findings, s.about(group, checkDefinition, severity, message, fix))
	}
	return findings
}

// misspelling is the key of a dict that was probably meant to be name.
func misspelling(entry pyvalue.Value, name string) string {
	for key := range entry.All() {
		if key.String() != name && suggest.Closest(key.String(), []string{name}) != "" {
			return key.String()
		}
	}
	return ""
}

func editEntries(definition pyvalue.Value) ([]pyvalue.Value, error) {
	edits, ok := definition.Get("edits")
	switch edits = withoutTuples(structured(edits)); {
	case !ok:
		return nil, nil
	case edits.Kind() != pyvalue.List:
		return nil, errors.New("edits is not a list")
	case edits.Len() > maxEdits:
		return nil, fmt.Errorf("it has more than %d edits", maxEdits)
	}
	return edits.Items(), nil
}

// readEdits keeps the edits that can be read, each distinct one once.
func (s *Set) readEdits(g *group, definition pyvalue.Value) diag.Findings {
	entries, err := editEntries(definition)
	if err != nil {
		return diag.Findings{s.about(g.name, checkDefinition, diag.Error, err.Error(), "write 'edits': ["+editExample+", ...]")}
	}
	var findings diag.Findings
	for i, entry := range entries {
		parsed, err := yedit.Parse(entry)
		e := edit{parsed, i + 1}
		findings = append(findings, s.checkFields(g.name, e.String()+": ", entry, yedit.Fields)...)
		first := slices.IndexFunc(entries[:i], entry.Equal)
		switch {
		case errors.Is(err, yedit.ErrNoKey) && misspelling(entry, "key") != "", errors.Is(err, yedit.ErrNoValue) && misspelling(entry, "value") != "":
			// checkFields has said it better.
		case errors.Is(err, yedit.ErrNotYAML):
			findings = append(findings, s.editFinding(g, e, diag.Error, err.Error(), "add 'value_type': 'str', or put the value in a list if the key takes one"))
		case err != nil:
			findings = append(findings, s.editFinding(g, e, diag.Error, err.Error(), "write it like "+editExample))
		case first < 0:
			g.edits = append(g.edits, e)
			findings = append(findings, s.checkAction(g, e)...)
		case e.Action == yedit.Append || slices.ContainsFunc(g.edits, func(other edit) bool { return other.Key == e.Key && other.number > first+1 }):
			findings = append(findings, s.editFinding(g, e, diag.Warning,
				fmt.Sprintf("it repeats edit %d, and identical edits run only once, in the place of the first", first+1), "keep only the edits that should take effect"))
		}
	}
	return findings
}

func (s *Set) checkAction(g *group, e edit) diag.Findings {
	if slices.Contains([]string{"", yedit.Append, yedit.Update, "put", "set", "replace"}, e.Action) {
		return nil
	}
	fix := "use append or update, or no action to set the value; nothing deletes a key, but 'value': None empties it"
	if meant := suggest.Closest(e.Action, []string{yedit.Append, yedit.Update}); meant != "" {
		fix = fmt.Sprintf("write 'action': '%s'", meant)
	}
	return diag.Findings{s.editFinding(g, e, diag.Error, fmt.Sprintf("there is no action %q, so the edit would replace the value", e.Action), fix)}
}

func (e edit) String() string {
	if e.Key == "" {
		return fmt.Sprintf("edit %d", e.number)
	}
	return fmt.Sprintf("edit %d (%.200s)", e.number, e.Key)
}

func (s *Set) editFinding(g *group, e edit, severity diag.Severity, message, fix string) diag.Finding {
	return s.about(g.name, checkEdit, severity, fmt.Sprintf("%s: %s", e, message), fix)
}
