package from39

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var bootstrapNode = steps.Step{Name: "bootstrap-node", Title: "Turn the node's identity into a bootstrap identity",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.ConfigMapName() != "" {
			return mendBootstrapConfig(h)
		}
		changes, err := bootstrapConfig(in)
		if err != nil {
			return nil, err
		}
		changes = append(changes, steps.CopyFile(h, h.BootstrapSource(), facts.BootstrapKubeconfig, 0o600)...)
		if h.NeedsNameOverride() && strings.TrimSpace(string(h.Files[facts.NameOverride].Content)) != h.Kubelet.NodeName {
			changes = append(changes, change.WriteFile{
				Path: facts.NameOverride, Content: []byte(h.Kubelet.NodeName + "\n"), Mode: 0o644, Edits: []string{"the node's registered name"},
			})
		}
		changes = slices.Concat(changes, steps.RemoveFiles(h, facts.NodeKubeconfig, facts.NodeCertificates, facts.NodeConfig), []change.Change{
			change.Exec("mkdir", "-p", "-m", "0755", facts.PodsDir, facts.RegistryTrust),
			change.Exec("ln", "-sfn", facts.NodeClientCA, facts.RegistryTrust+"/node-client-ca.crt"),
			change.Exec("ln", "-sfn", facts.NodeClientCA, facts.RegistryTrust+"/client-ca.crt"),
		})
		// Relabelling would descend into the volumes of pods that stayed on a master.
		if volumes := h.Kubelet.Config.Text(yamledit.At("volumeDirectory")); h.SELinux && !h.Master && strings.HasPrefix(volumes, "/") {
			changes = append(changes, change.Exec("restorecon", "-RF", volumes))
		}
		return append(changes, nodeSysconfig(in)), nil
	},
}

// bootstrapConfig writes the bootstrap copy, and clears the way for the group's CPU policy.
func bootstrapConfig(in steps.Input) ([]change.Change, error) {
	if in.Host.Kubelet.ConfigPath != facts.NodeConfig {
		return nil, nil
	}
	edits, content, err := bootstrapCopy(in)
	if err != nil {
		return nil, err
	}
	changes := []change.Change{change.WriteFile{Path: facts.BootstrapNodeConfig, Content: content, Mode: 0o600, Edits: edits}}
	if changesCPUPolicy(in) {
		changes = append(changes, change.RemoveFiles{groupNeeds(in).CPUStateFile})
	}
	return changes, nil
}

// bootstrapCopy is the node's own configuration, changed to ask for certificates. The kubelet
// runs on it until the sync pod brings the group's.
func bootstrapCopy(in steps.Input) (edits []string, content []byte, err error) {
	config, err := steps.EditYAML(in.Host, facts.NodeConfig)
	if err != nil {
		return nil, nil, err
	}
	config.Made = []string{"a copy of " + facts.NodeConfig}
	config.SetText(yamledit.At("imageConfig.format"), strings.ReplaceAll(in.Images().Format, "${version}", in.Images().Tag))
	config.SetText(yamledit.At("masterKubeConfig"), "node.kubeconfig")
	config.SetText(yamledit.At("servingInfo.certFile"), "")
	config.SetText(yamledit.At("servingInfo.keyFile"), "")
	config.SetText(yamledit.At("servingInfo.clientCA"), "client-ca.crt")
	config.SetList("kubeletArguments.bootstrap-kubeconfig", facts.BootstrapKubeconfig)
	config.SetList("kubeletArguments.cert-dir", facts.NodeCertificates)
	config.SetList("kubeletArguments.pod-manifest-path", facts.PodsDir)
	config.SetList("kubeletArguments.rotate-certificates", "true")
	dropRetired(config, in.Host.Files[facts.NodeConfig].Content)

	gates := strings.FieldsFunc(strings.Join(config.Strings(yamledit.At("kubeletArguments.feature-gates")), ","), func(r rune) bool { return r == ',' })
	gates = slices.DeleteFunc(gates, func(gate string) bool { return strings.HasPrefix(strings.TrimSpace(gate), "RotateKubelet") })
	// The kubelet would note its policy on the disk, and then not start on the group's.
	if changesCPUPolicy(in) {
		gates = append(gates, "CPUManager=false")
	}
	gates = append(gates, "RotateKubeletClientCertificate=true", "RotateKubeletServerCertificate=true")
	config.SetList("kubeletArguments.feature-gates", strings.Join(gates, ","))
	write := config.Bytes
	if rewritable.Of(facts.WithoutNodeIdentity(in.Host.Files[facts.NodeConfig].Content)) == nil {
		write = config.Encode
	}
	content, err = write()
	if err = cmp.Or(config.Err, err); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", facts.BootstrapNodeConfig, err)
	}
	if refusals := kubeletRefusals.Of(facts.WithoutNodeIdentity(content)); len(refusals) > 0 {
		return nil, nil, fmt.Errorf("the 3.10 kubelet first runs on a copy of %s, and would not start: %s", facts.NodeConfig, strings.Join(refusals, "; "))
	}
	return config.Made, content, nil
}

var (
	rewritable      = memo.New(yamledit.Rewritable)
	kubeletRefusals = memo.New(nodegroup.KubeletRefusals)
	retiredFlags    = memo.New(func(config string) map[string][]string { return nodegroup.Node{Config: config}.RetiredFlags() })
)

// dropRetired takes out what 3.9 took and 3.10 does not start with.
func dropRetired(config *steps.YAMLEdits, original []byte) {
	retired := retiredFlags.Of(facts.WithoutNodeIdentity(original))
	for _, key := range slices.Sorted(maps.Keys(retired)) {
		if rest := retired[key]; len(rest) > 0 {
			config.SetList(key, rest...)
		} else {
			config.Remove(yamledit.At(key))
		}
	}
}

// mendBootstrapConfig is for a conversion that stopped because its copy has such settings.
func mendBootstrapConfig(h *facts.Host) ([]change.Change, error) {
	if h.Kubelet.ConfigPath != facts.BootstrapNodeConfig {
		return nil, nil
	}
	config, err := steps.EditYAML(h, facts.BootstrapNodeConfig)
	if err != nil {
		return nil, err
	}
	dropRetired(config, h.Files[facts.BootstrapNodeConfig].Content)
	return config.Write(facts.BootstrapNodeConfig)
}

func groupNeeds(in steps.Input) nodegroup.HostNeeds {
	group, _ := in.GroupOf(in.Host)
	return facts.NeedsOf(group.Data[nodegroup.NodeConfigKey])
}

// changesCPUPolicy reports whether the group's CPU manager may find the state of another policy.
func changesCPUPolicy(in steps.Input) bool {
	own := in.Host.Files[facts.NodeConfig].Content
	policy := facts.NeedsOf(string(own)).CPUPolicy
	if _, dropped := retiredFlags.Of(facts.WithoutNodeIdentity(own))["kubeletArguments.cpu-manager-policy"]; dropped {
		policy = "none"
	}
	wanted := groupNeeds(in).CPUPolicy
	return wanted != "" && wanted != policy
}

// nodeSysconfig names the node's group, which is what marks the conversion as made.
func nodeSysconfig(in steps.Input) change.Change {
	h := in.Host
	path := facts.Sysconfig(h.NodeUnit())
	file := envfile.Parse(h.Files[path].Content)
	logLevel, _ := facts.SplitOptions(file.Get("OPTIONS"))
	// A level that somebody chose on the host wins over the inventory's.
	if logLevel == "" || logLevel == "2" {
		logLevel = cmp.Or(h.LogLevel, "2")
	}
	var edits []string
	for _, setting := range [][2]string{
		{"OPTIONS", ""},
		{"DEBUG_LOGLEVEL", logLevel},
		{"IMAGE_VERSION", in.Images().Tag},
		{"BOOTSTRAP_CONFIG_NAME", h.Group},
	} {
		file.Set(setting[0], setting[1])
		edits = append(edits, "set "+setting[0]+"="+setting[1])
	}
	return change.WriteFile{Path: path, Content: file.Bytes(), Mode: 0o644, Edits: edits}
}
