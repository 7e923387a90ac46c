//go:build linux

package keeper

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// This file makes the cluster's certificates with OKD's own oc, by the commands that the 3.9 installer runs.

const (
	masterDir = "/etc/origin/master"
	nodeDir   = "/etc/origin/node"
)

// generated is a path among what oc has made. Its folder "shared" is the same on all masters.
func (k *keeper) generated(elements ...string) string {
	return k.State(append([]string{"generated"}, elements...)...)
}

// oc runs the 3.9 client on the operator's machine.
func (k *keeper) oc(args ...string) error {
	command := exec.Command(filepath.Join(k.okd, blueprint.OldRelease, "oc"), args...)
	command.Env = []string{system.Path, "HOME=" + k.State(HomeDir)}
	return run(command)
}

// ocEach stops at the first command that fails.
func (k *keeper) ocEach(commands ...[]string) error {
	for _, args := range commands {
		if err := k.oc(args...); err != nil {
			return err
		}
	}
	return nil
}

// signedBy adds the flags that name an authority. All authorities share one serial file.
func (k *keeper) signedBy(authority string, args ...string) []string {
	stem := k.generated("shared", authority)
	return append(args, "--signer-cert="+stem+".crt", "--signer-key="+stem+".key", "--signer-serial="+k.generated("shared/ca.serial.txt"))
}

func (k *keeper) serverCertificate(stem string, names ...string) []string {
	return k.signedBy("ca", "adm", "ca", "create-server-cert", "--cert="+stem+".crt", "--key="+stem+".key", "--hostnames="+strings.Join(names, ","))
}

func (k *keeper) clientConfig(authority, dir string, args ...string) []string {
	command := []string{"adm", "create-api-client-config", "--client-dir=" + dir, "--certificate-authority=" + k.generated("shared", authority+".crt")}
	return k.signedBy(authority, append(command, args...)...)
}

// generateFiles runs one command at a time, since they share the serial file.
func (k *keeper) generateFiles() error {
	if k.okd == "" {
		return nil
	}
	shared, first := k.generated("shared"), k.Masters()[0]
	commands := [][]string{
		{"adm", "ca", "create-master-certs", "--cert-dir=" + shared, "--hostnames=" + strings.Join(k.ServerNames(first), ","),
			"--master=" + k.URL(k.APIHost), "--public-master=" + k.URL(k.PublicHost)},
		{"adm", "ca", "create-signer-cert", "--cert=" + shared + "/front-proxy-ca.crt", "--key=" + shared + "/front-proxy-ca.key", "--serial=" + shared + "/ca.serial.txt"},
		{"adm", "create-bootstrap-policy-file", "--filename=" + shared + "/policy.json"},
		k.clientConfig("front-proxy-ca", k.generated("aggregator"), "--user=aggregator-front-proxy"),
		k.serverCertificate(k.generated("first/openshift-router"), k.Subdomain, "*."+k.Subdomain),
		k.serverCertificate(k.generated("first/registry"), "docker-registry.default.svc", "docker-registry.default.svc."+k.DNSDomain, "docker-registry-default."+k.Subdomain),
	}
	for _, h := range k.Masters() {
		dir, loopback := k.generated("master-"+h.Name), k.URL(h.NodeName)
		commands = append(commands,
			k.serverCertificate(dir+"/master.server", k.ServerNames(h)...),
			k.clientConfig("ca", dir, "--user=system:openshift-master", "--groups=system:masters,system:openshift-master",
				"--basename=openshift-master", "--master="+loopback, "--public-master="+loopback))
	}
	for _, h := range k.Nodes() {
		dir := k.generated("node-" + h.Name)
		commands = append(commands,
			k.serverCertificate(dir+"/server", append(h.Names(), h.IP)...),
			k.clientConfig("ca", dir, "--user=system:node:"+h.NodeName, "--groups=system:nodes", "--master="+k.URL(k.APIHost)))
	}
	return k.ocEach(commands...)
}

// generatedFiles go over the built-in lab's files of the same names.
func (k *keeper) generatedFiles(h *blueprint.Host) (entries []vfs.Entry, err error) {
	if k.okd == "" {
		return nil, nil
	}
	copyFile := func(source, target string) {
		info, statErr := os.Stat(source)
		content, readErr := os.ReadFile(source)
		err = errors.Join(err, statErr, readErr)
		if err == nil {
			entries = append(entries, vfs.File(target, info.Mode(), string(content)))
		}
	}
	copyFolder := func(folder, target string, except ...string) {
		files, readErr := os.ReadDir(k.generated(folder))
		err = errors.Join(err, readErr)
		for _, file := range files {
			if !slices.Contains(except, file.Name()) {
				copyFile(k.generated(folder, file.Name()), filepath.Join(target, file.Name()))
			}
		}
	}
	authority := k.generated("shared/ca.crt")
	if h.Master {
		// etcd has an authority of its own, and only the first master signs.
		copyFolder("shared", masterDir, "master.etcd-client.crt", "master.etcd-client.key", "ca.serial.txt")
		copyFolder("aggregator", masterDir, "ca.crt")
		copyFolder("master-"+h.Name, masterDir)
		copyFile(authority, masterDir+"/client-ca-bundle.crt")
		copyFile(k.generated("shared/admin.kubeconfig"), "/root/.kube/config")
	}
	if h == k.Masters()[0] {
		copyFolder("first", masterDir)
		copyFile(k.generated("shared/ca.serial.txt"), masterDir+"/ca.serial.txt")
	}
	if h.Node {
		copyFolder("node-"+h.Name, nodeDir)
		copyFile(authority, "/etc/pki/ca-trust/source/anchors/openshift-ca.crt")
	}
	return entries, err
}
