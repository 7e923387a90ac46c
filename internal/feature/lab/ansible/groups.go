package ansible

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
)

// NodeConfig is the template with these edits.
func (p Play) NodeConfig(edits ...blueprint.Edit) (string, error) {
	stock, err := p.Text("node-config.yaml")
	if err != nil {
		return "", err
	}
	text, err := EditedYAML([]byte(stock), func(config apiserver.Object) {
		for _, edit := range edits {
			apply(config, edit)
		}
		if !p.Last() {
			withoutLastFlags(config.Map("kubeletArguments"))
		}
	})
	return string(text), err
}

// olderFlags holds the kubelet's flags that came with 3.11, and what each was called before, if anything.
var olderFlags = map[string]string{
	"allowed-unsafe-sysctls": "experimental-allowed-unsafe-sysctls", "qos-reserved": "experimental-qos-reserved",
	"node-status-max-images": "", "redirect-container-streaming": "", "rotate-server-certificates": "",
}

// withoutLastFlags undoes what an inventory has gained for the upgrade to 3.11. The cluster ran without it.
func withoutLastFlags(arguments apiserver.Object) {
	for flag, older := range olderFlags {
		if values, set := arguments[flag]; set && older != "" {
			arguments[older] = values
		}
		delete(arguments, flag)
	}
	var gates []string
	for _, element := range arguments.Strings("feature-gates") {
		known := slices.DeleteFunc(strings.Split(element, ","), func(gate string) bool {
			name, _, _ := strings.Cut(gate, "=")
			return nodeconfig.GateOfOtherRelease(name, blueprint.NewRelease) && !nodeconfig.GateOfOtherRelease(name, blueprint.LastRelease)
		})
		if len(known) > 0 {
			gates = append(gates, strings.Join(known, ","))
		}
	}
	if !slices.Equal(gates, arguments.Strings("feature-gates")) {
		arguments.Set(gates, "feature-gates")
	}
}

// GroupData is the data of a group's ConfigMap. The further edits come after the group's own.
func (p Play) GroupData(group blueprint.Group, further ...blueprint.Edit) (map[string]string, error) {
	labels := blueprint.Edit{Key: "kubeletArguments.node-labels", Value: []any{strings.Join(group.Labels, ",")}}
	config, err := p.NodeConfig(slices.Concat(group.Edits, []blueprint.Edit{labels}, further)...)
	data := map[string]string{"node-config.yaml": config}
	if quota := p.Host.LocalQuota; quota != "" {
		data["volume-config.yaml"] = "apiVersion: kubelet.config.openshift.io/v1\nkind: VolumeConfig\nlocalQuota:\n  perFSGroup: " + quota + "\n"
	}
	return data, err
}

// CreateGroup makes the group's ConfigMap.
func (p Play) CreateGroup(admin *apiserver.Client, group blueprint.Group, further ...blueprint.Edit) error {
	data, err := p.GroupData(group, further...)
	if err == nil {
		_, err = admin.Create(apiserver.Object{"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": apiserver.Object{"name": group.Name, "namespace": "openshift-node"}, "data": data})
	}
	return err
}

// EditedYAML sorts keys and drops comments, as openshift-ansible's editor does.
func EditedYAML(content []byte, change func(apiserver.Object)) ([]byte, error) {
	asJSON, err := yaml.YAMLToJSON(content)
	if err != nil {
		return nil, err
	}
	document, err := apiserver.ParseJSON(asJSON)
	if err != nil {
		return nil, err
	}
	change(document)
	return yaml.JSONToYAML(document.JSON())
}

var keyPattern = regexp.MustCompile(`^([\w/%.-]+)(?:\[(\d+)\])?$`)

// apply knows dotted keys, with at most one index at their end. It passes over any other edit.
func apply(config apiserver.Object, edit blueprint.Edit) {
	key := keyPattern.FindStringSubmatch(edit.Key)
	if key == nil {
		return
	}
	path, value := strings.Split(key[1], "."), edit.Value
	if text, isText := value.(string); isText && text != "" && !strings.Contains(edit.Type, "str") {
		_ = yaml.Unmarshal([]byte(text), &value) // what is not YAML stays text
	}
	list, _ := config.Get(path...).([]any)
	entries, isMap := value.(map[string]any)
	switch index, err := strconv.Atoi(key[2]); {
	case err == nil && index < len(list):
		list[index] = value
	case err == nil:
	case edit.Action == "append":
		config.Set(append(list, value), path...)
	case edit.Action != "update":
		config.Set(value, path...)
	case isMap && config.Map(path...) != nil:
		maps.Copy(config.Map(path...), entries)
	case list != nil:
		config.Set(updated(list, edit, value), path...)
	}
}

// updated replaces the element that the edit names, or else adds the value if the list lacks it.
func updated(list []any, edit blueprint.Edit, value any) []any {
	find := func(wanted any) int {
		return slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(item, wanted) })
	}
	at := -1
	switch {
	case edit.Current != nil:
		at = find(edit.Current)
	case edit.Index != nil:
		at = *edit.Index
	case find(value) < 0:
		return append(list, value)
	}
	if at >= 0 && at < len(list) {
		list[at] = value
	}
	return list
}
