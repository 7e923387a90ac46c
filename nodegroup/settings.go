package nodegroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
	"github.com/okdup/okdup/templates"
)

// Keys of node-config.yaml that more than one part of the package touches.
const (
	imageFormatKey = "imageConfig.format"
	mtuKey         = "networkConfig.mtu"
	pluginKey      = "networkConfig.networkPluginName"
	clusterCIDRKey = "proxyArguments.cluster-cidr"
	dnsDomainKey   = "dnsDomain"
	volumeDirKey   = "volumeDirectory"
	labelsKey      = "kubeletArguments.node-labels"
	gatesKey       = "kubeletArguments.feature-gates"

	cloudProviderKey = "kubeletArguments.cloud-provider"
	cloudConfigKey   = "kubeletArguments.cloud-config"

	quotaVariable = "openshift_node_local_quota_per_fsgroup"
)

// settings is what the first master's variables contribute to every group.
type settings struct {
	release *release.Release
	// base is node-config.yaml before any group's edits.
	base pyvalue.Value
	// sources names the variable behind each key of base that is not a default.
	sources map[string]source
	// quota is None unless there is to be a volume-config.yaml.
	quota       pyvalue.Value
	quotaSource source
}

type source struct {
	variable string
	where    inventory.Position
}

// templateVariables are pasted into the YAML text by openshift-ansible, so YAML gives them their type.
var templateVariables = []struct {
	key string
	// names are tried in order. Those of the image format are the release's.
	names []string
	// yaml surrounds the variable's text.
	yaml string
	// list wraps the result; omitEmpty skips an empty variable.
	list, omitEmpty bool
}{
	{key: imageFormatKey, yaml: `"%s"`},
	{key: "iptablesSyncPeriod", yaml: `"%s"`, names: []string{"openshift_node_iptables_sync_period"}},
	{key: mtuKey, yaml: "%s", omitEmpty: true, names: []string{"openshift_node_sdn_mtu"}},
	{key: pluginKey, yaml: "%s", names: []string{"openshift_node_group_network_plugin", "openshift_node_group_network_plugin_default", "os_sdn_network_plugin_name"}},
	{key: clusterCIDRKey, yaml: "%s", list: true, names: []string{"openshift_cluster_network_cidr", "osm_cluster_network_cidr"}},
	{key: volumeDirKey, yaml: "%s/openshift.local.volumes", names: []string{"openshift_node_group_node_data_dir", "openshift_node_group_node_data_dir_default", "openshift_data_dir"}},
	{key: cloudProviderKey, yaml: "%s", list: true, omitEmpty: true, names: cloudVariables},
	{key: cloudConfigKey, yaml: "/etc/origin/cloudprovider/%s.conf", list: true, omitEmpty: true, names: cloudVariables},
}

var cloudVariables = []string{"openshift_node_group_cloud_provider", "openshift_cloudprovider_kind"}

func defaultConfig() pyvalue.Value {
	// The file is part of the binary, and every test of rendering reads it.
	document, _ := nodeconfig.Parse(templates.NodeConfig())
	return document
}

// readSettings reports only the errors that openshift-ansible would stop at. settings.check finds the rest.
func readSettings(master *inventory.Host, r *release.Release) (settings, diag.Findings) {
	s := settings{release: r, base: templateOf(r), sources: map[string]source{}}
	var findings diag.Findings
	for _, t := range templateVariables {
		if t.key == imageFormatKey {
			t.names = r.NodeGroups.ImageVariables
		}
		from, ok := firstSet(master, t.names...)
		if !ok {
			continue
		}
		value, unreadable := pasted(master, from, t.yaml, t.omitEmpty)
		findings = append(findings, unreadable...)
		omitted := t.omitEmpty && value.Kind() == pyvalue.None
		if unreadable != nil || omitted {
			continue
		}
		if t.list {
			value = pyvalue.NewList(value)
		}
		s.base = set(s.base, t.key, value)
		s.sources[t.key] = from
	}
	if _, ok := s.sources[imageFormatKey]; !ok {
		format, unknown := defaultImageFormat(master, r)
		s.base = set(s.base, imageFormatKey, pyvalue.NewString(format))
		findings = append(findings, unknown...)
	}
	localVolumes, ok := firstSet(master, "openshift_node_group_use_persistentlocalvolumes", "openshift_persistentlocalstorage_enabled")
	if ok && master.Bool(localVolumes.variable, false) {
		gates := append(gatesOf(s.base), "PersistentLocalVolumes=true", "VolumeScheduling=true")
		s.base = set(s.base, gatesKey, list(gates...))
	}
	if from, ok := firstSet(master, quotaVariable); ok {
		var unreadable diag.Findings
		s.quota, unreadable = pasted(master, from, "%s", true)
		s.quotaSource = from
		findings = append(findings, unreadable...)
	}
	return s, findings
}

func firstSet(host *inventory.Host, names ...string) (source, bool) {
	if i := slices.IndexFunc(names, host.Has); i >= 0 {
		return source{names[i], host.Where(names[i])}, true
	}
	return source{}, false
}

// pasted is the value that YAML makes of a variable's text.
func pasted(host *inventory.Host, from source, yaml string, omitEmpty bool) (pyvalue.Value, diag.Findings) {
	value, findings := read(host, from.variable)
	text := value.String()
	if value.Kind() == pyvalue.None {
		text = ""
	}
	if findings != nil || omitEmpty && text == "" {
		return pyvalue.Value{}, findings
	}
	document, err := pyvalue.ParseYAML("value: " + fmt.Sprintf(yaml, text))
	if err != nil || document.Len() != 1 {
		return pyvalue.Value{}, diag.Findings{finding(checkSetting, diag.Error, from.where,
			from.variable+" is pasted into the node configuration, where it is not valid YAML",
			"remove stray quotes, and put any comment on a line of its own")}
	}
	return get(document, "value"), nil
}

func defaultImageFormat(master *inventory.Host, r *release.Release) (string, diag.Findings) {
	originFormat := r.Sources[release.Origin].ImageFormat
	from, ok := firstSet(master, "openshift_deployment_type", "deployment_type")
	if !ok {
		return originFormat, diag.Findings{finding(checkSetting, diag.Error, inventory.Position{File: master.Position.File},
			"openshift_deployment_type is not set for the first master, "+master.Name+", and it decides which images the nodes run",
			"add openshift_deployment_type=origin (or openshift-enterprise) to [OSEv3:vars], and masters to [OSEv3:children]")}
	}
	kind, findings := read(master, from.variable)
	if product, ok := r.Sources[release.Product(kind.String())]; ok {
		return product.ImageFormat, nil
	}
	if findings == nil {
		before, _, _ := strings.Cut(kind.String(), "#")
		meant := "origin"
		if strings.Contains(before, "enterprise") || suggest.Closest(before, []string{"openshift-enterprise"}) != "" {
			meant = "openshift-enterprise"
		}
		findings = diag.Findings{finding(checkSetting, diag.Error, from.where,
			fmt.Sprintf("%s is %q, which is neither origin nor openshift-enterprise", from.variable, kind.String()), "write "+from.variable+"="+meant)}
	}
	return originFormat, findings
}

// check reports a bad variable once, at its line, instead of once for each group.
func (s settings) check() diag.Findings {
	var findings diag.Findings
	report := func(from source, p nodeconfig.Problem) {
		fix := "correct " + from.variable
		if meant := p.MeantValue; p.MeantKey != "" {
			if meant.Len() == 1 {
				meant = meant.Index(0)
			}
			fix = fmt.Sprintf("write %s=%s", from.variable, meant)
		}
		found := finding(p.Check, severityOf(p), from.where, fmt.Sprintf("%s sets %s: %s", from.variable, p.Key, p.Reason), fix)
		found.Blocking = p.Certain()
		findings = append(findings, found)
	}
	for _, p := range s.problems(s.base) {
		report(s.sources[p.Key], p)
	}
	if s.quota.Kind() != pyvalue.None {
		for _, p := range nodeconfig.CheckVolume(s.volumeConfig(pyvalue.NewDict())) {
			report(s.quotaSource, p)
		}
	}
	return findings
}

// volumeConfig is an existing, or empty, volume-config.yaml with the inventory's quota.
func (s settings) volumeConfig(existing pyvalue.Value) pyvalue.Value {
	document := existing.With("apiVersion", pyvalue.NewString("kubelet.config.openshift.io/v1")).With("kind", pyvalue.NewString("VolumeConfig"))
	return set(document, "localQuota.perFSGroup", s.quota)
}

func severityOf(p nodeconfig.Problem) diag.Severity {
	if p.Doubtful {
		return diag.Warning
	}
	return diag.Error
}

func get(document pyvalue.Value, key string) pyvalue.Value { return yedit.Dotted(key).Get(document) }

func set(document pyvalue.Value, key string, value pyvalue.Value) pyvalue.Value {
	return yedit.Dotted(key).Set(document, value)
}

func list(texts ...string) pyvalue.Value { return pyvalue.NewStrings(texts) }
