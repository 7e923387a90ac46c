package nodeconfig

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
)

var (
	tlsVersions    = []string{"VersionTLS10", "VersionTLS11", "VersionTLS12"}
	defaultCiphers = strings.Fields(`TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305 TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
		TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
		TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256 TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256
		TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA
		TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA TLS_RSA_WITH_AES_128_GCM_SHA256 TLS_RSA_WITH_AES_256_GCM_SHA384
		TLS_RSA_WITH_AES_128_CBC_SHA TLS_RSA_WITH_AES_256_CBC_SHA`)
	knownCiphers = append(strings.Fields(`TLS_RSA_WITH_RC4_128_SHA TLS_RSA_WITH_3DES_EDE_CBC_SHA TLS_RSA_WITH_AES_128_CBC_SHA256
		TLS_ECDHE_ECDSA_WITH_RC4_128_SHA TLS_ECDHE_RSA_WITH_RC4_128_SHA TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA`), defaultCiphers...)
)

// releaseOf takes a version such as "v3.10.0".
func releaseOf(version string) string {
	parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// KubeletFlags is openshift-node-config: Flags, and the little that is checked on the way. An unknown flag passes.
func (c *Config) KubeletFlags(version, hostIP string) (Flags, error) {
	if releaseOf(version) == "3.11" && c.unreadableAt311 != nil {
		return nil, c.unreadableAt311
	}
	if _, _, err := net.SplitHostPort(c.ServingInfo.BindAddress); err != nil {
		return nil, fmt.Errorf("cannot create kubelet args: cannot parse node address: %w", err)
	}
	if _, err := c.podImage(version); err != nil {
		return nil, err
	}
	if err := c.checkTLS(); err != nil {
		return nil, err
	}
	flags := c.Flags(version, hostIP)
	if gates := flags["feature-gates"]; len(gates) > 0 {
		// The others are left to the kubelet.
		if err := cmp.Or(checkValue("gates", anyRelease, gates[0]), flags.firstGates().checkGates(releaseOf(version))); err != nil {
			return nil, fmt.Errorf("cannot create kubelet args: %w", err)
		}
	}
	for _, required := range []string{"--authentication-token-webhook=true", "--authorization-mode=Webhook"} {
		if !slices.Contains(flags.Words(), required) {
			return nil, fmt.Errorf("missing %s", required)
		}
	}
	return flags, nil
}

// firstGates is the one element of feature-gates that openshift-node-config reads.
func (f Flags) firstGates() Flags {
	gates := f["feature-gates"]
	return Flags{"feature-gates": gates[:min(1, len(gates))]}
}

func (c *Config) podImage(version string) (image string, err error) {
	if c.ImageConfig.Latest {
		version = "latest"
	}
	image = os.Expand(c.ImageConfig.Format, func(key string) string {
		value, known := map[string]string{"component": "pod", "version": version, "shortcommit": "0c4577e"}[key]
		if !known {
			err = fmt.Errorf(`unable to find an image for "pod": the key %q in %q is not recognized`, key, c.ImageConfig.Format)
		}
		return value
	})
	return image, err
}

// Flags derives the kubelet's flags, many of them empty. kubeletArguments win over derived ones. The version,
// such as "v3.10.0", completes the image format, and hostIP stands in for a dnsIP of 0.0.0.0.
func (c *Config) Flags(version, hostIP string) Flags {
	flags := Flags{}
	for name, values := range c.KubeletArguments {
		if len(values) > 0 {
			flags[name] = values
		}
	}
	derive := func(name string, values ...string) {
		if _, set := flags[name]; !set {
			flags[name] = values
		}
	}
	for name, value := range c.derived(version, hostIP) {
		derive(name, value)
	}
	for _, name := range []string{"host-ipc-sources", "host-network-sources", "host-pid-sources"} {
		derive(name, "api", "file")
	}
	if len(c.ServingInfo.CipherSuites) > 0 {
		derive("tls-cipher-suites", c.ServingInfo.CipherSuites...)
	}
	derive("tls-cipher-suites", defaultCiphers...)
	if !slices.Equal(c.ProxyArguments["iptables-masquerade-bit"], []string{"14"}) {
		derive("iptables-masquerade-bit", "0")
	}
	if slices.Equal(flags["cgroups-per-qos"], []string{"false"}) {
		derive("enforce-node-allocatable", "")
	}
	if manifests := c.PodManifestConfig; manifests != nil {
		derive("pod-manifest-path", manifests.Path)
		derive("file-check-frequency", fmt.Sprintf("%ds", int64(manifests.FileCheckIntervalSeconds)))
	}
	if releaseOf(version) != "3.11" {
		derive("pod-manifest-path", "")
		derive("file-check-frequency", "0s")
	} else if flags.firstGates().Gate(ServingRotationGate) {
		derive("rotate-server-certificates", "true")
	}
	return flags
}

func (c *Config) derived(version, hostIP string) map[string]string {
	// KubeletFlags reports what is wrong with these two.
	address, port, _ := net.SplitHostPort(c.ServingInfo.BindAddress)
	image, _ := c.podImage(version)
	dnsIP := c.DNSIP
	if dnsIP == "0.0.0.0" {
		dnsIP = cmp.Or(c.NodeIP, hostIP)
	}
	plugin := c.NetworkConfig.NetworkPluginName
	if c.OpenShiftSDN() {
		plugin = "cni"
	}
	shim := cmp.Or(c.DockerConfig.DockerShimSocket, "unix:///var/run/dockershim.sock")
	authorizationTTL := cmp.Or(c.AuthConfig.AuthorizationCacheTTL, "5m")
	return map[string]string{
		"address":                                      address,
		"allow-privileged":                             "true",
		"anonymous-auth":                               "true",
		"authentication-token-webhook":                 "true",
		"authentication-token-webhook-cache-ttl":       cmp.Or(c.AuthConfig.AuthenticationCacheTTL, "5m"),
		"authorization-mode":                           "Webhook",
		"authorization-webhook-cache-authorized-ttl":   authorizationTTL,
		"authorization-webhook-cache-unauthorized-ttl": authorizationTTL,
		"cadvisor-port":                                "0",
		"cgroup-driver":                                "systemd",
		"client-ca-file":                               c.ServingInfo.ClientCA,
		"cluster-dns":                                  dnsIP,
		"cluster-domain":                               c.DNSDomain,
		"container-runtime-endpoint":                   shim,
		"containerized":                                "false",
		"experimental-dockershim-root-directory":       cmp.Or(c.DockerConfig.DockerShimRootDirectory, "/var/lib/dockershim"),
		"fail-swap-on":                                 "false",
		"healthz-bind-address":                         "",
		"healthz-port":                                 "0",
		"hostname-override":                            c.NodeName,
		"http-check-frequency":                         "0s",
		"image-service-endpoint":                       shim,
		"kubeconfig":                                   c.MasterKubeConfig,
		"max-pods":                                     "250",
		"network-plugin":                               plugin,
		"node-ip":                                      c.NodeIP,
		"pod-infra-container-image":                    image,
		"port":                                         port,
		"read-only-port":                               "0",
		"register-node":                                "true",
		"root-dir":                                     c.VolumeDirectory,
		"tls-cert-file":                                c.ServingInfo.CertFile,
		"tls-min-version":                              cmp.Or(c.ServingInfo.MinTLSVersion, "VersionTLS12"),
		"tls-private-key-file":                         c.ServingInfo.KeyFile,
	}
}
