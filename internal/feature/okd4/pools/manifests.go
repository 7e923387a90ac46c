package pools

const (
	apiVersion      = "machineconfiguration.openshift.io/v1"
	poolLabelPrefix = "pools.operator.machineconfiguration.openshift.io/"
	configRoleLabel = "machineconfiguration.openshift.io/role"
	defaultLogLevel = 2
)

// List is what oc apply takes.
type List struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Items      []object `json:"items"`
}

type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	// Spec is a poolSpec or a kubeletSpec.
	Spec any `json:"spec"`
}

type metadata struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
}

type poolSpec struct {
	MachineConfigSelector selector `json:"machineConfigSelector"`
	NodeSelector          selector `json:"nodeSelector"`
}

type kubeletSpec struct {
	MachineConfigPoolSelector selector `json:"machineConfigPoolSelector"`
	kubelet
}

type selector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty"`
	MatchExpressions []requirement     `json:"matchExpressions,omitempty"`
}

type requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// manifests leaves out the built-in pools, which every cluster has.
func manifests(pools []*pool) *List {
	list := &List{APIVersion: "v1", Kind: "List", Items: []object{}}
	var workers kubelet
	for _, p := range pools {
		own := map[string]string{poolLabelPrefix + p.name: ""}
		config, needed := p.kubelet, !p.kubelet.empty()
		if p.name == worker {
			workers = config
		}
		if !p.builtIn() {
			list.Items = append(list.Items, object{apiVersion, "MachineConfigPool", metadata{p.name, own}, p.spec()})
			config, needed = config.despite(workers), needed || !workers.empty()
		}
		if needed {
			list.Items = append(list.Items, object{apiVersion, "KubeletConfig", metadata{Name: p.name}, kubeletSpec{selector{MatchLabels: own}, config}})
		}
	}
	return list
}

func (p *pool) spec() poolSpec {
	nodes := selector{MatchLabels: map[string]string{rolePrefix + p.role: ""}}
	for _, role := range p.yields {
		nodes.MatchExpressions = append(nodes.MatchExpressions, requirement{Key: rolePrefix + role, Operator: "DoesNotExist"})
	}
	return poolSpec{selector{MatchExpressions: []requirement{{configRoleLabel, "In", []string{worker, p.name}}}}, nodes}
}

// despite keeps the workers' settings from a custom pool, which selects their MachineConfigs too. Any
// KubeletConfig of its own replaces the kubelet's file, but the log level and the reserve are in files of their own.
func (k kubelet) despite(workers kubelet) kubelet {
	if k.Fields == nil {
		k.Fields = map[string]any{}
	}
	if k.LogLevel == nil && workers.LogLevel != nil {
		k.LogLevel = new(defaultLogLevel)
	}
	if k.AutoSizingReserved == nil && workers.AutoSizingReserved != nil {
		k.AutoSizingReserved = new(true)
	}
	return k
}
