// Package nodeconfig reads node-config.yaml and kubelet flags as OpenShift's node programs do.
package nodeconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// Config is a NodeConfig. Like the real decoder it ignores unknown keys and refuses wrong types.
type Config struct {
	Kind, APIVersion       string
	NodeName, NodeIP       string
	MasterKubeConfig       string
	DNSIP, DNSDomain       string
	DNSBindAddress         string
	DNSRecursiveResolvConf string
	DNSNameservers         []string
	IPTablesSyncPeriod     string
	VolumeDirectory        string
	NetworkPluginName      string
	AllowDisabledDocker    bool
	EnableUnidling         bool

	ServingInfo struct {
		BindAddress, BindNetwork, CertFile, KeyFile, ClientCA, MinTLSVersion string
		CipherSuites                                                         []string
	}
	ImageConfig struct {
		Format string
		Latest bool
	}
	NetworkConfig struct {
		NetworkPluginName string
		MTU               uint32
	}
	AuthConfig struct {
		AuthenticationCacheTTL, AuthorizationCacheTTL   string
		AuthenticationCacheSize, AuthorizationCacheSize int
	}
	MasterClientConnectionOverrides struct {
		QPS   float64
		Burst int
	}
	PodManifestConfig struct{ Path string }

	KubeletArguments, ProxyArguments map[string][]string
}

// Parse decodes the file and resolves its relative paths against the file's folder.
func Parse(file string, content []byte) (*Config, error) {
	// Going through JSON keeps a bare number from passing as a string.
	asJSON, err := yaml.YAMLToJSON(content)
	c := &Config{}
	if err == nil {
		err = json.Unmarshal(asJSON, c)
	}
	if err == nil && (c.Kind != "NodeConfig" || c.APIVersion != "v1") {
		err = fmt.Errorf("no kind %q is registered for version %q", c.Kind, c.APIVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("could not load config file %q due to an error: %w", file, err)
	}
	for _, name := range []*string{
		&c.MasterKubeConfig, &c.VolumeDirectory, &c.DNSRecursiveResolvConf, &c.PodManifestConfig.Path,
		&c.ServingInfo.CertFile, &c.ServingInfo.KeyFile, &c.ServingInfo.ClientCA,
	} {
		if *name != "" && !path.IsAbs(*name) {
			*name = path.Join(path.Dir(file), *name)
		}
	}
	c.NetworkConfig.NetworkPluginName = cmp.Or(c.NetworkConfig.NetworkPluginName, c.NetworkPluginName)
	c.NetworkConfig.MTU = cmp.Or(c.NetworkConfig.MTU, 1450)
	return c, nil
}

// OpenShiftSDN says whether the node's network plug-in is one of OpenShift's own.
func (c *Config) OpenShiftSDN() bool {
	return strings.HasPrefix(c.NetworkConfig.NetworkPluginName, "redhat/openshift-ovs-")
}

// Validate makes the checks of "openshift start" that need no other file.
func (c *Config) Validate() error {
	var problems []error
	if _, _, err := net.SplitHostPort(c.ServingInfo.BindAddress); err != nil {
		problems = append(problems, fmt.Errorf("servingInfo.bindAddress: Invalid value: %q: must be a host:port", c.ServingInfo.BindAddress))
	}
	if (c.ServingInfo.CertFile == "") != (c.ServingInfo.KeyFile == "") {
		problems = append(problems, errors.New("servingInfo: certFile and keyFile must be given together"))
	}
	for _, field := range [][2]string{{"dnsIP", c.DNSIP}, {"nodeIP", c.NodeIP}} {
		if field[1] != "" && net.ParseIP(field[1]) == nil {
			problems = append(problems, fmt.Errorf("%s: Invalid value: %q: must be a valid IP", field[0], field[1]))
		}
	}
	if _, err := time.ParseDuration(cmp.Or(c.IPTablesSyncPeriod, "30s")); err != nil {
		problems = append(problems, fmt.Errorf("iptablesSyncPeriod: Invalid value: %q: unable to parse", c.IPTablesSyncPeriod))
	}
	if c.ImageConfig.Format == "" {
		problems = append(problems, errors.New("imageConfig.format: Required value"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.KubeletArguments)) {
		for _, value := range c.KubeletArguments[name] {
			if err := checkFlag(name, value); err != nil {
				problems = append(problems, fmt.Errorf("kubeletArguments.%s: %w", name, err))
			}
		}
	}
	return errors.Join(problems...)
}

// Flags derives the kubelet's flags. kubeletArguments win over derived ones. The version, such as
// "v3.10.0", completes the image format, and hostIP stands in for a dnsIP of 0.0.0.0.
func (c *Config) Flags(version, hostIP string) Flags {
	flags := Flags(maps.Clone(c.KubeletArguments))
	if flags == nil {
		flags = Flags{}
	}
	derive := func(name string, values ...string) {
		if _, set := flags[name]; !set && len(values) > 0 && values[0] != "" {
			flags[name] = values
		}
	}
	address, port, _ := net.SplitHostPort(c.ServingInfo.BindAddress)
	dnsIP := c.DNSIP
	if dnsIP == "0.0.0.0" {
		dnsIP = cmp.Or(c.NodeIP, hostIP)
	}
	if c.ImageConfig.Latest {
		version = "latest"
	}
	for name, value := range map[string]string{
		"address": address, "port": port, "kubeconfig": c.MasterKubeConfig, "root-dir": c.VolumeDirectory,
		"hostname-override": c.NodeName, "node-ip": c.NodeIP, "cluster-dns": dnsIP, "cluster-domain": c.DNSDomain,
		"pod-manifest-path": c.PodManifestConfig.Path, "client-ca-file": c.ServingInfo.ClientCA,
		"tls-cert-file": c.ServingInfo.CertFile, "tls-private-key-file": c.ServingInfo.KeyFile, "tls-min-version": c.ServingInfo.MinTLSVersion,
		"pod-infra-container-image": strings.NewReplacer("${component}", "pod", "${version}", version).Replace(c.ImageConfig.Format),
		"allow-privileged":          "true", "max-pods": "250", "cgroup-driver": "systemd", "fail-swap-on": "false",
		"authentication-token-webhook": "true", "authorization-mode": "Webhook", "read-only-port": "0", "healthz-port": "0",
	} {
		derive(name, value)
	}
	derive("tls-cipher-suites", c.ServingInfo.CipherSuites...)
	if c.NetworkConfig.NetworkPluginName != "" {
		derive("network-plugin", "cni")
	}
	return flags
}

var needsNoQuotes = regexp.MustCompile(`^[\w=.,/:-]+$`)

// Line is the flags as --write-flags prints them: sorted, and quoted for a shell's eval.
func (f Flags) Line() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		for _, value := range f[name] {
			word := "--" + name + "=" + value
			if !needsNoQuotes.MatchString(word) {
				word = strconv.Quote(word)
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
