package nodegroup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// RenderAsAnsible returns what the node group role of openshift-ansible 3.10 makes for a cluster
// that has no ConfigMaps yet, mistakes included. It fails, with diag.Findings, only where that role does.
func RenderAsAnsible(inv *inventory.Inventory) ([]ConfigMap, error) {
	master, findings := firstMaster(inv)
	if master == nil {
		return nil, findings
	}
	settings, findings := readSettings(master, release.Default)
	entries, unusable := groupEntries(master)
	findings = append(findings, unusable...)

	var names []string
	documents := map[string]pyvalue.Value{}
	for i, entry := range entries {
		name, ok := entry.Get("name")
		if !ok {
			findings = append(findings, finding(checkDefinition, diag.Error, master.Where(groupsVariable),
				fmt.Sprintf("entry %d of %s has no name", i+1, groupsVariable), "write it like "+groupExample))
			continue
		}
		// A second group of the same name edits the ConfigMap that the first one made.
		document, exists := documents[name.String()]
		if !exists {
			document = settings.base
			names = append(names, name.String())
		}
		specialized, err := specialize(document, entry)
		documents[name.String()] = specialized
		if err != nil {
			findings = append(findings, finding(checkDefinition, diag.Error, master.Where(groupsVariable),
				fmt.Sprintf("group %s: %v", name, err), "run okdup render without --as-ansible for the corrected form"))
		}
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	configMaps := make([]ConfigMap, len(names))
	for i, name := range names {
		configMaps[i] = ConfigMap{Name: name, Data: map[string]string{NodeConfigKey: nodeconfig.Format(documents[name])}}
		if settings.quota.Kind() != pyvalue.None {
			configMaps[i].Data[VolumeConfigKey] = nodeconfig.Format(settings.volumeConfig(pyvalue.NewDict()))
		}
	}
	return configMaps, nil
}

// specialize applies a group's edits, each distinct one once, and then its labels.
func specialize(document, definition pyvalue.Value) (pyvalue.Value, error) {
	labels, err := joinedLabels(definition)
	if err != nil {
		return document, err
	}
	entries, err := editEntries(definition)
	if err != nil {
		return document, err
	}
	entries = append(entries, editLiteral(labelsKey, list(labels)))
	for i, entry := range entries {
		if slices.ContainsFunc(entries[:i], entry.Equal) {
			continue
		}
		e, err := yedit.Parse(entry)
		if err == nil {
			document, err = e.Apply(document)
		}
		if err != nil && !errors.As(err, &yedit.Skipped{}) {
			return document, fmt.Errorf("%s: %w", edit{e, i + 1}, err)
		}
	}
	return document, nil
}

// joinedLabels is Jinja's join, which takes a string letter by letter and a dict by its keys.
func joinedLabels(definition pyvalue.Value) (string, error) {
	labels, _ := definition.Get("labels")
	var parts []string
	switch labels = structured(labels); labels.Kind() {
	case pyvalue.String:
		parts = strings.Split(labels.String(), "")
	case pyvalue.Dict:
		for key := range labels.All() {
			parts = append(parts, key.String())
		}
	case pyvalue.List:
		for _, item := range labels.Items() {
			parts = append(parts, item.String())
		}
	default:
		return "", errors.New("it has no list of labels")
	}
	return strings.Join(parts, ","), nil
}
