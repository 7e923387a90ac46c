package facts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/secret"
)

// MasterArguments are the keys of master-config.yaml under which a master is told its cloud provider.
var MasterArguments = []string{"kubernetesMasterConfig.apiServerArguments", "kubernetesMasterConfig.controllerArguments"}

// Cloud is the provider that the API or the controllers use, or empty.
func (c *ControlPlane) Cloud() string {
	return strings.Join(c.arguments("cloud-provider"), ",")
}

func (c *ControlPlane) arguments(name string) []string {
	var values []string
	for _, key := range MasterArguments {
		if value := lastValue(c.Config, key+"."+name); value != "" {
			values = append(values, value)
		}
	}
	return slices.Compact(values)
}

// cloudConfigs are the providers' files that the host uses, or that its group may name.
func (h *Host) cloudConfigs() []string {
	var paths []string
	if platform := h.RunsOn(); platform.Cloud != "" {
		paths = append(paths, path.Join(CloudDir, path.Base(platform.Cloud)+".conf"), platform.CloudConfig)
	}
	return slices.DeleteFunc(append(paths, h.masterCloudConfigs()...), func(file string) bool { return !path.IsAbs(file) })
}

func (h *Host) masterCloudConfigs() []string {
	if !h.Master || h.ControlPlane.ConfigErr != nil {
		return nil
	}
	return h.ControlPlane.arguments("cloud-config")
}

// cloudSetting matches a line of a provider's file, which is INI, or on Azure YAML or JSON.
var cloudSetting = regexp.MustCompile(`(?m)^[\s{]*"?([\w-]+)"?[ \t]*[=:][ \t]*["']?(.*?)["']?[ \t,}\r]*$`)

// cloudSettings lists the keys and values of a provider's file, whatever section holds them.
func cloudSettings(content []byte) (settings [][2]string) {
	for _, match := range cloudSetting.FindAllStringSubmatch(string(content), -1) {
		settings = append(settings, [2]string{match[1], match[2]})
	}
	return settings
}

var (
	cloudFileKeys      = []string{"ca-file", "aadclientcertpath"}
	cloudFileVariables = []string{"GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_CA_BUNDLE"}
)

// CloudFiles lists the files that the cloud provider's configuration or the master's environment names,
// and that the master's pods would not see.
func (h *Host) CloudFiles() []string {
	if !h.Master || h.ControlPlane.ConfigErr != nil || h.ControlPlane.Cloud() == "" {
		return nil
	}
	var files []string
	for _, config := range h.masterCloudConfigs() {
		for _, setting := range cloudSettings(h.Files[config].Content) {
			if slices.Contains(cloudFileKeys, strings.ToLower(setting[0])) {
				files = append(files, setting[1])
			}
		}
	}
	for _, source := range []string{Sysconfig(h.APIUnit()), Sysconfig(h.ControllersUnit()), MasterEnv} {
		env := envfile.Parse(h.Files[source].Content)
		for _, name := range cloudFileVariables {
			files = append(files, env.Get(name))
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !path.IsAbs(file) || SeenByPods(path.Clean(file)) })
	slices.Sort(files)
	return slices.Compact(files)
}

func (h *Host) cloudSecrets() []string {
	var found []string
	for _, config := range h.cloudConfigs() {
		for _, setting := range cloudSettings(h.Files[config].Content) {
			// GCE's token-url is an address, or the word nil.
			if !strings.HasSuffix(setting[0], "-url") {
				found = append(found, secret.In(setting[0], setting[1])...)
			}
		}
	}
	return found
}
