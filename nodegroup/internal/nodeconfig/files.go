package nodeconfig

import (
	"path"
	"regexp"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

const nodeDir = "/etc/origin/node"

// Files maps the dotted keys that name a file which the host must have to those files. It leaves out
// the ones that the node makes itself.
func Files(document pyvalue.Value) map[string]string {
	named := map[string]string{"podManifestConfig.path": textAt(document, "podManifestConfig.path")}
	if textAt(document, "dnsBindAddress") != "" {
		named["dnsRecursiveResolvConf"] = textAt(document, "dnsRecursiveResolvConf")
	}
	named["proxyArguments.config"] = argumentsOf(document, "proxyArguments").last("config", "")
	kubelet := kubeletOf(document)
	for _, name := range []string{"client-ca-file", "config", "experimental-mounter-path", "resolv-conf", "tls-cert-file", "tls-private-key-file"} {
		named["kubeletArguments."+name] = kubelet.last(name, "")
	}
	if provider := kubelet.last("cloud-provider", ""); provider != "" && provider != "external" {
		named["kubeletArguments.cloud-config"] = kubelet.last("cloud-config", "")
	}
	files := map[string]string{}
	for key, name := range named {
		if name != "" && !madeByNode.MatchString(resolved(name)) {
			files[key] = resolved(name)
		}
	}
	return files
}

var (
	madeByNode = regexp.MustCompile(`^` + nodeDir + `/(client-ca\.crt|pods|certificates(/.*)?)$`)
	// inNetworkPod matches the pod's mounts, and what each container has.
	inNetworkPod = regexp.MustCompile(`^(` + nodeDir + `|/var/run|/run|/host|/etc/resolv\.conf|/dev/null)(/|$)`)
)

// seenByNetworkPod is for the files that the node's service read at 3.9, and that a pod reads from 3.10 on.
func seenByNetworkPod(name string) *flaw {
	if name == "" {
		return word(name)
	}
	if !inNetworkPod.MatchString(resolved(name)) {
		return flawf("", "%q is outside %s, so the network's pod would not find it", name, nodeDir)
	}
	return nil
}

func resolved(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(nodeDir, name)
}

// textAt is empty for anything but a string.
func textAt(document pyvalue.Value, key string) string {
	if value := yedit.Dotted(key).Get(document); value.Kind() == pyvalue.String {
		return value.String()
	}
	return ""
}
