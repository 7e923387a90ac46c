package nodeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"
)

// CheckNode is what "openshift start node" checks before it starts anything. exists tells which files the process sees.
func (c *Config) CheckNode(version string, exists func(file string) bool) error {
	problems := append(Flags(c.KubeletArguments).apply("kubelet", releaseOf(version)), c.Validate())
	if manifests := c.PodManifestConfig; manifests != nil && !exists(manifests.Path) {
		problems = append(problems, invalid("podManifestConfig.path", manifests.Path, "could not read file"))
	}
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("invalid NodeConfig\n%w", err)
	}
	// From 3.11 on, only openshift-node-config works out the kubelet's flags.
	if releaseOf(version) == "3.11" {
		return c.unreadableAt311
	}
	_, err := c.KubeletFlags(version, "")
	return err
}

// CheckNetwork is what "openshift start network" checks before it reads its kubeconfig.
func (c *Config) CheckNetwork(version string, exists func(file string) bool) error {
	if err := c.CheckNode(version, exists); err != nil {
		return err
	}
	if host, _, _ := net.SplitHostPort(c.ServingInfo.BindAddress); net.ParseIP(host) == nil {
		return fmt.Errorf("the provided value to bind to must be an ip:port: %q", c.ServingInfo.BindAddress)
	}
	proxy := Flags(c.ProxyArguments)
	return cmp.Or(errors.Join(proxy.apply("proxy", releaseOf(version))...), proxy.checkGates(releaseOf(version)))
}

func invalid(field, value, why string) error {
	return fmt.Errorf("%s: Invalid value: %q: %s", field, value, why)
}

// Validate makes the checks that are the same in every release, and need no other file.
func (c *Config) Validate() error {
	var problems []error
	require := func(holds bool, field, value, why string) {
		if !holds {
			problems = append(problems, invalid(field, value, why))
		}
	}
	serving := c.ServingInfo
	require(isHostPort(serving.BindAddress), "servingInfo.bindAddress", serving.BindAddress, "must be a host:port")
	require(slices.Contains([]string{"", "tcp", "tcp4"}, serving.BindNetwork), "servingInfo.bindNetwork", serving.BindNetwork, "must be tcp or tcp4")
	require((serving.CertFile == "") == (serving.KeyFile == ""), "servingInfo.certFile", serving.CertFile, "certFile and keyFile must be given together")
	require(serving.CertFile != "" || len(c.KubeletArguments["cert-dir"]) > 0, "servingInfo.certFile", "", "the certificate file must be provided")
	require(len(serving.NamedCertificates) == 0 || serving.CertFile != "", "servingInfo.namedCertificates", "", "a default certificate and key is required")
	require(c.DNSBindAddress == "" || isHostPort(c.DNSBindAddress), "dnsBindAddress", c.DNSBindAddress, "must be a host:port")
	require(c.NodeIP == "" || isSpecified(c.NodeIP), "nodeIP", c.NodeIP, "must be a valid IP, and not an unspecified one")
	require(c.DNSIP == "" || c.DNSIP == "0.0.0.0" || isSpecified(c.DNSIP), "dnsIP", c.DNSIP, "must be a valid IP, and not an unspecified one")
	for _, server := range c.DNSNameservers {
		host, port, _ := net.SplitHostPort(server) // both are then empty
		number, _ := strconv.Atoi(port)
		require(isSpecified(host) && number >= 1 && number <= 65535, "dnsNameservers", server, "must be a valid IP:PORT")
	}
	_, err := time.ParseDuration(cmp.Or(c.IPTablesSyncPeriod, "30s"))
	require(err == nil, "iptablesSyncPeriod", c.IPTablesSyncPeriod, "unable to parse")
	for _, text := range []string{c.AuthConfig.AuthenticationCacheTTL, c.AuthConfig.AuthorizationCacheTTL} {
		ttl, err := time.ParseDuration(cmp.Or(text, "5m"))
		require(err == nil && ttl >= 0, "authConfig", text, "must be a duration, and not less than zero")
	}
	require(c.AuthConfig.AuthenticationCacheSize >= 0 && c.AuthConfig.AuthorizationCacheSize >= 0, "authConfig", "", "a cache's size must be greater than zero")
	require(c.ImageConfig.Format != "", "imageConfig.format", "", "required")
	handler := c.DockerConfig.ExecHandlerName
	require(slices.Contains([]string{"", "native", "nsenter"}, handler), "dockerConfig.execHandlerName", handler, "must be one of native, nsenter")
	require(c.PodManifestConfig == nil || c.PodManifestConfig.FileCheckIntervalSeconds >= 1, "podManifestConfig.fileCheckIntervalSeconds", "", "interval has to be positive")
	quota := c.VolumeConfig.LocalQuota.PerFSGroup
	require(quota.Sign() >= 0, "volumeConfig.localQuota.perFSGroup", quota.String(), "must be a positive integer")
	return errors.Join(append(problems, c.checkTLS())...)
}

func (c *Config) checkTLS() error {
	if version := c.ServingInfo.MinTLSVersion; version != "" && !slices.Contains(tlsVersions, version) {
		return invalid("servingInfo.minTLSVersion", version, "unknown tls version")
	}
	for _, cipher := range c.ServingInfo.CipherSuites {
		if !slices.Contains(knownCiphers, cipher) {
			return invalid("servingInfo.cipherSuites", cipher, "unknown cipher name")
		}
	}
	return nil
}

func isHostPort(text string) bool {
	_, _, err := net.SplitHostPort(text)
	return err == nil
}

func isSpecified(text string) bool {
	ip := net.ParseIP(text)
	return ip != nil && !ip.IsUnspecified()
}
