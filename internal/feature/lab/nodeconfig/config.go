// Package nodeconfig reads node-config.yaml and kubelet flags as OpenShift's node programs do.
package nodeconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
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
		NamedCertificates                                                    []struct{ Names []string }
	}
	ImageConfig struct {
		Format string
		Latest bool
	}
	NetworkConfig struct {
		NetworkPluginName string
		MTU               number
	}
	AuthConfig struct {
		AuthenticationCacheTTL, AuthorizationCacheTTL   string
		AuthenticationCacheSize, AuthorizationCacheSize number
	}
	MasterClientConnectionOverrides struct {
		QPS, Burst number
	}
	PodManifestConfig *struct {
		Path                     string
		FileCheckIntervalSeconds number
	}
	DockerConfig struct{ ExecHandlerName, DockerShimSocket, DockerShimRootDirectory string }
	VolumeConfig struct {
		LocalQuota struct{ PerFSGroup resource.Quantity }
	}

	KubeletArguments, ProxyArguments map[string][]string

	// unreadableAt311 is why that release's decoder, which takes no fraction in quotes, refuses the file.
	unreadableAt311 error
}

// number may stand in quotes, as the real decoder allows.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	*n = number(parsed)
	return err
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
	if mtu := c.NetworkConfig.MTU; err == nil && (mtu < 0 || mtu != number(int64(mtu))) {
		err = fmt.Errorf("the mtu %v is no unsigned integer", mtu)
	}
	if err != nil {
		return nil, fmt.Errorf("could not load config file %q due to an error: %w", file, err)
	}
	var fractions struct{ MasterClientConnectionOverrides struct{ QPS float64 } }
	c.unreadableAt311 = json.Unmarshal(asJSON, &fractions)
	files := []*string{
		&c.MasterKubeConfig, &c.VolumeDirectory, &c.DNSRecursiveResolvConf, &c.ServingInfo.CertFile, &c.ServingInfo.KeyFile, &c.ServingInfo.ClientCA,
	}
	if c.PodManifestConfig != nil {
		files = append(files, &c.PodManifestConfig.Path)
	}
	for _, name := range files {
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
