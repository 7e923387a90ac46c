package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const checkCarried = "node-config-carried"

// passage leads from the release whose words a configuration may use to the one that has to run it.
type passage struct{ from, to *release.Release }

// passageTo always takes the words of earlier releases, and those of a later one only if that is pinned.
func passageTo(r, pinned *release.Release) passage {
	if pinned != nil && pinned.After(r) {
		return passage{pinned, r}
	}
	return passage{release.WithNodeGroups()[0], r}
}

func (p passage) carry(document pyvalue.Value) (pyvalue.Value, []nodeconfig.Carried) {
	return nodeconfig.Carry(document, p.from, p.to)
}

// tell says in a clause what became of a flag or gate.
func (p passage) tell(c nodeconfig.Carried) string {
	switch {
	case c.NewKey != "" && c.Gate != "":
		return fmt.Sprintf("%s becomes %s, which is its name at %s, with the gate %s", c.Key, c.NewKey, p.to, c.Gate)
	case c.NewKey != "":
		return fmt.Sprintf("%s becomes %s, which is its name at %s", c.Key, c.NewKey, p.to)
	case c.Gate != "":
		return fmt.Sprintf("the gate %s is left out of %s, since %s does not have it", c.Gate, c.Key, p.to)
	}
	return fmt.Sprintf("%s is left out, since %s does not have it", c.Key, p.to)
}

// carriedAlong is the result of the edits in the words of the release that runs it.
func (b built) carriedAlong(p passage) built {
	// A flag may depend on a gate that one edit gave and a later one replaced.
	merged, carried := p.carry(set(b.edited, gatesKey, list(b.gates...)))
	if len(carried) == 0 {
		return b
	}
	asWritten, _ := p.carry(b.edited)
	b.edited, b.gates, b.carried = set(merged, gatesKey, get(asWritten, gatesKey)), gatesOf(merged), carried
	return b
}

// checkCarried names the edits that are in another release's words.
func (s *Set) checkCarried(g *group, b built) diag.Findings {
	var findings diag.Findings
	p := g.passage
	for _, c := range b.carried {
		severity, fix := diag.Info, fmt.Sprintf("none: the inventory is for %s, and the edit holds as written there", p.from)
		if p.to.After(p.from) {
			severity, fix = diag.Warning, fmt.Sprintf("once the cluster runs %s, write %s in the edit", p.to, c.NewKey)
			if c.Gate != "" {
				fix += fmt.Sprintf(", and add %s=true to %s", c.Gate, gatesKey)
			}
		}
		findings = append(findings, s.about(g.name, checkCarried, severity, p.tell(c), fix))
	}
	return findings
}

// upgraded gives a live configuration what the release's template has in place of the previous one's.
func (s settings) upgraded(live pyvalue.Value) pyvalue.Value {
	for name := range s.release.NodeGroups.KubeletDefaults {
		key := "kubeletArguments." + name
		if _, given := get(live, "kubeletArguments").Get(name); !given && olderDefault(s.release, live, key) {
			live = set(live, key, get(s.base, key))
		}
	}
	format, wanted := get(live, imageFormatKey), get(s.base, imageFormatKey)
	if olderDefault(s.release, live, imageFormatKey) || unpinned(format) == unpinned(wanted) && namesOther(s.release, format) {
		return set(live, imageFormatKey, wanted)
	}
	return retagged(s.release, live)
}

// namesOther reports whether an image format ends in a tag of another release with node groups.
func namesOther(r *release.Release, format pyvalue.Value) bool {
	named := release.Of(strings.TrimPrefix(pinnedTag.FindString(format.String()), ":"))
	return named != r && slices.Contains(release.WithNodeGroups(), named)
}

// retagged keeps the registry of a configuration's image format, and replaces another release's tag.
func retagged(r *release.Release, document pyvalue.Value) pyvalue.Value {
	format := get(document, imageFormatKey)
	if !namesOther(r, format) {
		return document
	}
	return set(document, imageFormatKey, pyvalue.NewString(pinnedTag.ReplaceAllLiteralString(format.String(), ":"+r.FloatingTag())))
}

// withStockImages replaces any other release's default image format with this one's.
func withStockImages(r *release.Release, document pyvalue.Value) pyvalue.Value {
	for _, other := range release.WithNodeGroups() {
		if product := slices.Index(imageFormats(other), get(document, imageFormatKey).String()); product >= 0 {
			return set(document, imageFormatKey, pyvalue.NewString(imageFormats(r)[product]))
		}
	}
	return document
}

// CarryTo converts the data of a live ConfigMap for a release with node groups, without the inventory. Flags get that
// release's names, and another release's default image format or tag gives way. Flags and gates that only a later
// release has are left out, with a warning. Whatever else a node would not start on is an error.
// A file in which nothing has to change keeps its very bytes.
func CarryTo(r *release.Release, data map[string]string) (map[string]string, diag.Findings) {
	text, exists := data[NodeConfigKey]
	if !exists {
		return data, nil
	}
	var findings diag.Findings
	report := func(check string, severity diag.Severity, message, fix string) {
		findings = append(findings, finding(check, severity, inventory.Position{}, message, fix))
	}
	live, err := nodeconfig.Parse(text)
	if err != nil || live.Len() == 0 {
		report(checkLive, diag.Error, NodeConfigKey+" is empty or not a YAML map", "mend the ConfigMap")
		return data, findings.Block()
	}

	document := retagged(r, withStockImages(r, live))
	known := release.WithNodeGroups()
	for _, p := range []passage{{known[0], r}, {known[len(known)-1], r}} {
		var carried []nodeconfig.Carried
		document, carried = p.carry(document)
		for _, c := range carried {
			if c.NewKey == "" {
				report(checkCarried, diag.Warning, p.tell(c), fmt.Sprintf("keep it in the group's edits, and it returns with %s", p.from))
			} else {
				report(checkCarried, diag.Info, p.tell(c), "none")
			}
		}
	}
	if nodeconfig.MissesServingGate(r, document) {
		document = set(document, gatesKey, list(strings.Join(gatesOf(document), ",")))
	}
	for _, p := range nodeconfig.Check(r, document) {
		if p.Fatal() {
			report(p.Check, diag.Error, fmt.Sprintf("a node of %s would not start: %s: %s", r, p.Key, p.Reason), "change or remove "+p.Key+" first")
			findings[len(findings)-1].Blocking = p.Certain()
		}
	}
	result := maps.Clone(data)
	result[NodeConfigKey] = formatOver(text, live, document)
	return result, findings
}

// Accepts reports whether a node of a release can start on a node-config.yaml, as far as that is certain.
func Accepts(r *release.Release, nodeYAML string) bool {
	document, err := nodeconfig.Parse(nodeYAML)
	return err == nil && !slices.ContainsFunc(nodeconfig.Check(r, document), nodeconfig.Problem.Certain)
}
