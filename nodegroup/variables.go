package nodegroup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

const (
	groupsVariable       = "openshift_node_groups"
	groupNameVariable    = "openshift_node_group_name"
	crioEditsVariable    = "openshift_node_group_edits_crio"
	crioSelectorVariable = "openshift_crio_docker_gc_node_selector"

	groupExample = "{'name': 'node-config-compute', 'labels': ['node-role.kubernetes.io/compute=true']}"
)

// firstMaster is the host whose variables shape every group.
func firstMaster(inv *inventory.Inventory) (*inventory.Host, diag.Findings) {
	masters := inv.Hosts("masters")
	if len(masters) == 0 {
		return nil, diag.Findings{finding(checkMembership, diag.Error, inventory.Position{File: inv.Path()},
			"[masters] has no host, and node groups are read from the first master's variables", "list the masters under [masters]")}
	}
	defaults := roleDefaults()
	if kind, ok := masters[0].Peek("deployment_type"); ok {
		defaults["openshift_deployment_type"] = kind
	}
	return masters[0].WithDefaults(defaults), nil
}

// roleDefaults are the variables of openshift-ansible that inventories refer to in their own groups.
func roleDefaults() map[string]pyvalue.Value {
	argument := func(name, value string) pyvalue.Value {
		return editLiteral("kubeletArguments."+name, pyvalue.NewStrings([]string{value}))
	}
	const socket = "{{ openshift_crio_var_sock }}"
	return map[string]pyvalue.Value{
		"openshift_crio_var_sock": pyvalue.NewString(crioSocketPath),
		"l_crio_var_sock":         pyvalue.NewString(crioSocketPath),
		crioSelectorVariable:      pyvalue.NewDict().With("runtime", pyvalue.NewString("cri-o")),
		crioEditsVariable: pyvalue.NewList(
			argument("container-runtime", "remote"),
			argument("container-runtime-endpoint", socket),
			argument("image-service-endpoint", socket),
			argument("runtime-request-timeout", "10m"),
		),
	}
}

func editLiteral(key string, value pyvalue.Value) pyvalue.Value {
	return pyvalue.NewDict().With("key", pyvalue.NewString(key)).With("value", value)
}

// defaultGroups are the ten groups of an inventory that defines none: five, each with a CRI-O twin.
func defaultGroups(master *inventory.Host) ([]pyvalue.Value, diag.Findings) {
	crioEdits, findings := read(master, crioEditsVariable)
	selector, more := read(master, crioSelectorVariable)
	var crioLabels []string
	for key, value := range structured(selector).All() {
		crioLabels = append(crioLabels, key.String()+"="+value.String())
	}
	define := func(name string, labels []string, edits pyvalue.Value) pyvalue.Value {
		return pyvalue.NewDict().With("name", pyvalue.NewString("node-config-"+name)).With("labels", pyvalue.NewStrings(labels)).With("edits", edits)
	}
	var groups []pyvalue.Value
	for _, g := range []struct {
		name   string
		labels []string
	}{
		{"master", []string{masterLabel}},
		{"infra", []string{infraLabel}},
		{"compute", []string{computeLabel}},
		{"master-infra", []string{masterLabel, infraLabel}},
		{"all-in-one", []string{masterLabel, infraLabel, computeLabel}},
	} {
		groups = append(groups,
			define(g.name, g.labels, pyvalue.NewList()),
			define(g.name+"-crio", append(g.labels, strings.Join(crioLabels, ",")), withoutTuples(crioEdits)))
	}
	return groups, append(findings, more...)
}

// groupEntries is the list of group definitions as openshift-ansible's loop sees it.
func groupEntries(master *inventory.Host) ([]pyvalue.Value, diag.Findings) {
	if !master.Has(groupsVariable) {
		return defaultGroups(master)
	}
	value, findings := read(master, groupsVariable)
	if findings != nil {
		return nil, findings
	}
	refuse := func(message, fix string) ([]pyvalue.Value, diag.Findings) {
		return nil, diag.Findings{finding(checkDefinition, diag.Error, master.Where(groupsVariable), groupsVariable+" "+message, fix)}
	}
	value = withoutTuples(structured(value))
	_, named := value.Get("name")
	switch {
	case value.Kind() == pyvalue.List && value.Len() > 0:
		return value.Items(), nil
	case !value.Truth():
		return refuse("is empty", "remove it to get the default groups, or list groups such as ["+groupExample+"]")
	case value.Kind() == pyvalue.String:
		_, err := pyvalue.InspectLiteral(value.String(), true)
		reason := "is text, not a list"
		if err != nil && strings.HasPrefix(value.String(), "[") {
			reason += ": " + err.Error()
		}
		return refuse(reason, "write the whole list on one line, with every bracket and quote closed: ["+groupExample+", ...]")
	case named:
		return refuse("is one group, not a list of groups", "put [ ] around it")
	case value.Kind() == pyvalue.Dict:
		return refuse("is a dict, not a list of groups",
			"list groups such as ["+groupExample+"]; kubelet arguments go in a group's edits, as "+editExample)
	}
	return refuse("is not a list of groups", "list groups such as ["+groupExample+"]")
}

// read evaluates a variable. An unset one is None.
func read(host *inventory.Host, name string) (pyvalue.Value, diag.Findings) {
	value, err := host.Value(name)
	var findings diag.Findings
	switch {
	case errors.Is(err, inventory.ErrUnset):
		return pyvalue.Value{}, nil
	case errors.As(err, &findings):
		return pyvalue.Value{}, findings
	case err == nil && value.Contains(func(v pyvalue.Value) bool { return v.Kind() == pyvalue.Vault }):
		err = errors.New("it is encrypted with Ansible Vault")
	case err == nil:
		return value, nil
	}
	return pyvalue.Value{}, diag.Findings{finding(checkSetting, diag.Error, host.Where(name),
		fmt.Sprintf("%s cannot be read: %v", name, err), "set it to a plain value")}
}

// structured converts text that spells a list or dict, as Ansible does when it passes a variable on.
func structured(value pyvalue.Value) pyvalue.Value {
	if text := value.String(); value.Kind() == pyvalue.String && (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")) {
		if literal, err := pyvalue.InspectLiteral(text, true); err == nil {
			return literal.Value
		}
	}
	return value
}

// withoutTuples makes every tuple a list, as it is by the time that an Ansible module sees it.
func withoutTuples(value pyvalue.Value) pyvalue.Value {
	switch {
	case value.IsSequence():
		items := value.Items()
		for i := range items {
			items[i] = withoutTuples(items[i])
		}
		return pyvalue.NewList(items...)
	case value.Kind() == pyvalue.Dict:
		entries := value.Entries()
		for i := range entries {
			entries[i].Value = withoutTuples(entries[i].Value)
		}
		return pyvalue.NewDict(entries...)
	}
	return value
}
