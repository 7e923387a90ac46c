package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// crioArguments are what openshift-ansible gives a kubelet that uses CRI-O.
var crioArguments = []setting{
	{"kubeletArguments.container-runtime", list("remote")},
	{"kubeletArguments.container-runtime-endpoint", list(crioSocketPath)},
	{"kubeletArguments.image-service-endpoint", list(crioSocketPath)},
	{"kubeletArguments.runtime-request-timeout", list("10m")},
}

// installed is the node that openshift-ansible 3.9 makes of a host's variables, but for its roles.
// own is the group that the inventory gives it already, or nil.
func (s *Set) installed(host *inventory.Host, own *group) (Node, diag.Findings) {
	config, findings := s.installedSettings(host, own)
	refuse := func(variable, message, fix string) {
		findings = append(findings, finding(checkSetting, diag.Error, host.Where(variable), variable+" "+message, fix))
	}
	dict := func(variable, example string) pyvalue.Value {
		// Not read as a setting, since 3.9 also took a dict that was left as text.
		value, ok := host.Peek(variable)
		if !ok {
			_, unreadable := read(host, variable)
			findings = append(findings, unreadable...)
		}
		if value = structured(value); value.Truth() && value.Kind() != pyvalue.Dict {
			refuse(variable, "is not a dict", fmt.Sprintf(`write it like %s="%s"`, variable, example))
		}
		return value
	}
	for name, value := range dict(kubeletArgsVariable, "{'max-pods': ['40']}").All() {
		config = yedit.Path{{Name: "kubeletArguments"}, {Name: name.String()}}.Set(config, nodeconfig.AsStrings(value))
	}
	labels := labelsOf(config)
	for key, value := range dict(labelsVariable, "{'region': 'infra'}").All() {
		labels[key.String()] = value.String()
	}
	for _, label := range spellLabels(labels) {
		if reason := labelFault(label); reason != "" {
			refuse(labelsVariable, fmt.Sprintf("has the label %q, which %s", label, reason), "write the label that the node has; 'oc get nodes --show-labels' lists them")
		}
	}
	node := Node{Config: nodeconfig.Format(set(config, labelsKey, list(spellLabels(labels)...))), Labels: labels}
	if address, ok := host.Peek("openshift_ip"); ok {
		node.Addresses = []string{address.String()}
	}
	return node, findings
}

// installedSettings holds what variables other than the kubelet's arguments say of this host alone.
func (s *Set) installedSettings(host *inventory.Host, own *group) (pyvalue.Value, diag.Findings) {
	var (
		wanted   []setting
		findings diag.Findings
	)
	// The first master's values reach every group, but 3.9 gave each node its own.
	mine, _ := readSettings(host, s.settings.release)
	for _, key := range slices.Sorted(maps.Keys(mine.sources)) {
		wanted = append(wanted, setting{key, get(mine.base, key)})
	}
	wanted = append(wanted, setting{volumeDirKey, get(mine.base, volumeDirKey)}, setting{quotaKey, mine.quota})
	wanted = slices.DeleteFunc(wanted, func(w setting) bool { return w.key == clusterCIDRKey || w.value.Equal(get(s.settings.base, w.key)) })

	for _, v := range retiredVariables {
		if value, ok := host.Peek(v.name); ok && v.list {
			wanted = append(wanted, setting{v.key, nodeconfig.AsStrings(value)})
		} else if ok {
			wanted = append(wanted, setting{v.key, withoutTuples(structured(value))})
		}
	}
	if format := host.String("oreg_url_node", ""); format != "" {
		wanted = append(wanted, setting{imageFormatKey, pyvalue.NewString(format)})
	}
	if host.Bool("openshift_node_image_config_latest", false) {
		wanted = append(wanted, setting{"imageConfig.latest", pyvalue.NewBool(true)})
	}
	if host.Bool("openshift_use_crio", false) {
		wanted = append(wanted, crioArguments...)
	}
	if host.Bool("openshift_set_node_ip", false) {
		if address := host.String("openshift_ip", ""); address != "" {
			wanted = append(wanted, setting{"nodeIP", pyvalue.NewString(address)})
		} else {
			findings = append(findings, notCarried(host, "openshift_set_node_ip gave the node a nodeIP, but the inventory does not say which",
				"run without --offline, or set the host's openshift_ip"))
		}
	}
	config := pyvalue.NewDict()
	if cloud := get(mine.base, cloudProviderKey); cloud.Truth() {
		wanted = append(wanted, setting{cloudProviderKey, cloud})
	}
	for _, w := range wanted {
		// These variables stay in the inventory, so an edit of the same key is the later word.
		if own == nil || !slices.ContainsFunc(own.edits, func(e edit) bool { return e.Key == w.key }) {
			config = set(config, w.key, w.value)
		}
	}
	return config, findings
}

func notCarried(host *inventory.Host, message, fix string) diag.Finding {
	return diag.Finding{Check: checkNotCarried, Severity: diag.Warning, Host: host.Name, Message: message, Fix: fix}
}

// giveRoles adds the role labels. 3.9 has no infra role, and 3.10's router and registry select it by default.
func giveRoles(master *inventory.Host, members []*member) {
	hosted := selectorOf(master, infraSelectorVariable, "region=infra")
	infra := hosted
	for _, variable := range addOnSelectorVariables {
		if !slices.ContainsFunc(members, func(m *member) bool { return infra.matches(m.labels) }) {
			infra = selectorOf(master, variable, "")
		}
	}
	for _, m := range members {
		give := func(label string) {
			key, value, _ := strings.Cut(label, "=")
			if _, has := m.labels[key]; !has {
				m.labels[key] = value
			}
		}
		isMaster := m.host.InGroup("masters") || m.host.InGroup("new_masters")
		if isMaster && m.node.Follows == "" {
			give(masterLabel)
		}
		if m.own != nil {
			continue
		}
		if !m.live && (len(members) == 1 || !isMaster && hosted.shared(m.labels) == 0) {
			give(computeLabel)
		}
		if infra.matches(m.labels) || len(members) == 1 {
			give(infraLabel)
		}
		if usesCRIO(m.settings) {
			give(crioLabel)
		}
	}
}

const crioLabel = "runtime=cri-o"

func usesCRIO(config pyvalue.Value) bool {
	return crioSocket.MatchString(shown(get(config, "kubeletArguments.container-runtime-endpoint")))
}
