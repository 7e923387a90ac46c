package master

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"

	"sigs.k8s.io/yaml"
)

type certInfo struct{ CertFile, KeyFile, CA string }

// config is the part of a MasterConfig that decides whether and how a master starts.
type config struct {
	Kind, APIVersion string
	ServingInfo      struct {
		certInfo
		BindAddress, ClientCA string
		NamedCertificates     []certInfo
	}
	AdmissionConfig struct {
		PluginConfig        map[string]json.RawMessage
		PluginOrderOverride []string
	}
	AggregatorConfig struct{ ProxyClientInfo certInfo }
	AuditConfig      struct {
		Enabled                                      bool
		AuditFilePath, PolicyFile, WebHookKubeConfig string
	}
	AuthConfig       struct{ RequestHeader struct{ ClientCA string } }
	ControllerConfig struct{ ServiceServingCert struct{ Signer certInfo } }
	EtcdClientInfo   struct {
		certInfo
		URLs []string
	}
	ImageConfig       struct{ Format string }
	ImagePolicyConfig struct {
		InternalRegistryHostname   string
		AllowedRegistriesForImport []struct{ DomainName string }
	}
	KubeletClientInfo      certInfo
	KubernetesMasterConfig struct {
		APIServerArguments, ControllerArguments, SchedulerArguments map[string][]string
		ProxyClientInfo                                             certInfo
		SchedulerConfigFile, MasterIP, ServicesSubnet               string
	}
	MasterClients struct{ OpenShiftLoopbackKubeConfig string }
	NetworkConfig struct {
		ClusterNetworkCIDR string
		HostSubnetLength   int
		ClusterNetworks    []struct {
			CIDR             string
			HostSubnetLength int
		}
	}
	OAuthConfig struct {
		MasterCA          string
		SessionConfig     struct{ SessionSecretsFile string }
		IdentityProviders []struct {
			Challenge bool
			Name      string
			Provider  struct {
				certInfo
				Kind, File, ClientCA string
				// These two are a string, or an object that names a file.
				BindPassword, ClientSecret json.RawMessage
			}
		}
	}
	ProjectConfig        struct{ DefaultNodeSelector string }
	ServiceAccountConfig struct {
		MasterCA, PrivateKeyFile string
		PublicKeyFiles           []string
	}

	dir string
}

func parseConfig(file string, content []byte) (*config, error) {
	// Going through JSON keeps a value of the wrong type from being converted.
	asJSON, err := yaml.YAMLToJSON(content)
	c := &config{dir: path.Dir(file)}
	if err == nil {
		err = json.Unmarshal(asJSON, c)
	}
	if err == nil && (c.Kind != "MasterConfig" || c.APIVersion != "v1") {
		err = fmt.Errorf("no kind %q is registered for version %q", c.Kind, c.APIVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("could not load config file %q due to an error: %w", file, err)
	}
	return c, nil
}

// resolve makes a path from the configuration absolute.
func (c *config) resolve(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join(c.dir, name)
}

type namedFile struct{ key, path string }

// files lists every file that the configuration names. Both master processes validate all of them.
func (c *config) files() []namedFile {
	var files []namedFile
	add := func(key string, names ...string) {
		for _, name := range names {
			if name != "" {
				files = append(files, namedFile{key, c.resolve(name)})
			}
		}
	}
	certs := func(key string, info certInfo) { add(key, info.CertFile, info.KeyFile, info.CA) }
	certs("servingInfo", c.ServingInfo.certInfo)
	add("servingInfo.clientCA", c.ServingInfo.ClientCA)
	for _, named := range c.ServingInfo.NamedCertificates {
		certs("servingInfo.namedCertificates", named)
	}
	certs("aggregatorConfig.proxyClientInfo", c.AggregatorConfig.ProxyClientInfo)
	add("authConfig.requestHeader.clientCA", c.AuthConfig.RequestHeader.ClientCA)
	certs("controllerConfig.serviceServingCert.signer", c.ControllerConfig.ServiceServingCert.Signer)
	certs("etcdClientInfo", c.EtcdClientInfo.certInfo)
	certs("kubeletClientInfo", c.KubeletClientInfo)
	certs("kubernetesMasterConfig.proxyClientInfo", c.KubernetesMasterConfig.ProxyClientInfo)
	add("kubernetesMasterConfig.schedulerConfigFile", c.KubernetesMasterConfig.SchedulerConfigFile)
	add("masterClients.openShiftLoopbackKubeConfig", c.MasterClients.OpenShiftLoopbackKubeConfig)
	add("oauthConfig", c.OAuthConfig.MasterCA, c.OAuthConfig.SessionConfig.SessionSecretsFile)
	add("serviceAccountConfig", c.ServiceAccountConfig.MasterCA, c.ServiceAccountConfig.PrivateKeyFile)
	add("serviceAccountConfig.publicKeyFiles", c.ServiceAccountConfig.PublicKeyFiles...)
	if c.AuditConfig.Enabled {
		add("auditConfig", c.AuditConfig.PolicyFile, c.AuditConfig.WebHookKubeConfig)
	}
	for i, p := range c.OAuthConfig.IdentityProviders {
		key := fmt.Sprintf("oauthConfig.identityProvider[%d].provider", i)
		certs(key, p.Provider.certInfo)
		add(key, p.Provider.File, p.Provider.ClientCA)
		for _, secret := range []json.RawMessage{p.Provider.BindPassword, p.Provider.ClientSecret} {
			var source struct{ File, KeyFile string }
			if json.Unmarshal(secret, &source) == nil {
				add(key, source.File, source.KeyFile)
			}
		}
	}
	return files
}

// validate lists what a master of the release refuses. read sees only what the process can see.
func (c *config) validate(release string, read func(string) ([]byte, error)) []error {
	var problems []error
	for _, required := range [][2]string{
		{"servingInfo.certFile", c.ServingInfo.CertFile}, {"servingInfo.keyFile", c.ServingInfo.KeyFile},
		{"servingInfo.clientCA", c.ServingInfo.ClientCA}, {"imageConfig.format", c.ImageConfig.Format},
		{"masterClients.openShiftLoopbackKubeConfig", c.MasterClients.OpenShiftLoopbackKubeConfig},
	} {
		if required[1] == "" {
			problems = append(problems, fmt.Errorf("%s: Required value", required[0]))
		}
	}
	if _, _, err := net.SplitHostPort(c.ServingInfo.BindAddress); err != nil {
		problems = append(problems, fmt.Errorf("servingInfo.bindAddress: Invalid value: %q: must be a host:port", c.ServingInfo.BindAddress))
	}
	if len(c.EtcdClientInfo.URLs) == 0 {
		problems = append(problems, errors.New("etcdClientInfo.urls: Required value"))
	}
	if len(c.NetworkConfig.ClusterNetworks) == 0 && c.NetworkConfig.ClusterNetworkCIDR == "" {
		problems = append(problems, errors.New("networkConfig.clusterNetworks: Required value"))
	}
	for i, p := range c.OAuthConfig.IdentityProviders {
		if p.Provider.Kind == "HTPasswdPasswordIdentityProvider" && p.Provider.File == "" {
			problems = append(problems, fmt.Errorf("oauthConfig.identityProvider[%d].provider.file: Required value", i))
		}
	}
	for _, f := range c.files() {
		if _, err := read(f.path); err != nil {
			problems = append(problems, fmt.Errorf("%s: Invalid value: %q: could not read file: %w", f.key, f.path, err))
		}
	}
	kubernetes := c.KubernetesMasterConfig
	return slices.Concat(problems,
		apiServer.refusedArguments(kubernetes.APIServerArguments, release),
		controllerManager.refusedArguments(kubernetes.ControllerArguments, release))
}

// leftovers lists the 3.9 settings that the upgrade has to remove before a 3.10 master starts.
func (c *config) leftovers() []string {
	var keys []string
	if _, set := c.AdmissionConfig.PluginConfig["PodPreset"]; set {
		keys = append(keys, "the PodPreset admission plug-in")
	}
	if c.servesPodPresets() {
		keys = append(keys, "the settings.k8s.io runtime-config")
	}
	if c.NetworkConfig.ClusterNetworkCIDR != "" || c.NetworkConfig.HostSubnetLength != 0 {
		keys = append(keys, "networkConfig.clusterNetworkCIDR or hostSubnetLength")
	}
	return keys
}

func (c *config) controllerArgument(name string) string {
	if values := c.KubernetesMasterConfig.ControllerArguments[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
