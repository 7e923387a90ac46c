package from39

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

type clusterNetwork struct {
	CIDR             string `json:"cidr" yaml:"cidr"`
	HostSubnetLength int    `json:"hostSubnetLength" yaml:"hostSubnetLength"`
}

// futureMasterConfig makes master-config.yaml fit for 3.10 and for a pod, and changes nothing else in it.
func futureMasterConfig(in steps.Input) (*steps.YAMLEdits, error) {
	h, at := in.Host, yamledit.At
	config, err := steps.EditYAML(h, facts.MasterConfig)
	if err != nil {
		return nil, err
	}
	ownName := slices.ContainsFunc(h.RegistryNames(), func(name string) bool { return name != facts.RegistryName })
	if config.Text(facts.RegistryNameKey) == "" && !ownName {
		config.SetText(facts.RegistryNameKey, facts.RegistryName)
	}
	if in.Settings.NamesImageFormat() {
		config.SetText(at("imageConfig.format"), in.Images().Format)
	}

	cidr, length := at("networkConfig.clusterNetworkCIDR"), at("networkConfig.hostSubnetLength")
	if !config.Has(at("networkConfig.clusterNetworks.0")) {
		bits, err := strconv.Atoi(config.Text(length))
		if err != nil {
			return nil, fmt.Errorf("%s has neither networkConfig.clusterNetworks nor %s", facts.MasterConfig, length)
		}
		config.SetValue(at("networkConfig.clusterNetworks"), []clusterNetwork{{config.Text(cidr), bits}})
	}
	config.Remove(cidr)
	config.Remove(length)

	config.Remove(at("admissionConfig.pluginConfig.PodPreset"))
	const runtimeConfig = "kubernetesMasterConfig.apiServerArguments.runtime-config"
	config.SetList(runtimeConfig, slices.DeleteFunc(config.Strings(at(runtimeConfig)), func(api string) bool {
		return api == "apis/settings.k8s.io/v1alpha1=true"
	})...)

	if h.ControlPlane.UsesContainerPluginDir() {
		config.Remove(facts.PluginDirKey)
	}
	nameVSphere(h, config)
	if log := h.ControlPlane.AuditLog(); log != "" {
		config.SetText(facts.AuditLogKey, log)
	}
	return config, nil
}

// migrateMasterConfig writes the future configuration, and copies the files that the pods would not see.
func migrateMasterConfig(in steps.Input) ([]change.Change, error) {
	h := in.Host
	config, err := futureMasterConfig(in)
	if err != nil {
		return nil, err
	}
	var changes []change.Change
	for _, move := range h.Moves() {
		if move.To == "" {
			continue
		}
		if !slices.ContainsFunc(changes, func(c change.Change) bool { return c.Describe().Target == move.To }) {
			changes = append(changes, steps.CopyFile(h, move.Path, move.To, 0o600)...)
		}
		config.SetText(move.Key, move.To)
	}
	edit, err := config.Write(facts.MasterConfig)
	return append(changes, edit...), err
}
