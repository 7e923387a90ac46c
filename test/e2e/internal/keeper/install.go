//go:build linux

package keeper

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const (
	hostKeyFile = "/etc/ssh/ssh_host_ed25519_key"
	signingKey  = "/etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-SIG-PaaS"
)

// keyPair is an SSH key, as its two files.
type keyPair struct{ private, public string }

func newKeyPair() keyPair {
	_, key, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	return encodeKey(key)
}

func encodeKey(key crypto.Signer) keyPair {
	block, privateErr := ssh.MarshalPrivateKey(key, "")
	public, err := ssh.NewPublicKey(key.Public())
	if err := errors.Join(privateErr, err); err != nil {
		panic(err) // SSH has both kinds of key that the lab makes
	}
	return keyPair{string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(public))}
}

// install gives a host a disk of its own over the shared root, with what the 3.9 installer left on it.
func (k *keeper) install(h *blueprint.Host) error {
	layout, err := k.Layout(h)
	if err != nil {
		return err
	}
	if err := system.Put(k.machine(h.Name), vfs.Dir("upper", 0o755), vfs.Dir("work", 0o755)); err != nil {
		return err
	}
	root := k.machine(h.Name, "root")
	options := fmt.Sprintf("lowerdir=%s/root,upperdir=%s,workdir=%s", k.parts, k.machine(h.Name, "upper"), k.machine(h.Name, "work"))
	if err := system.Mount("overlay", root, 0, options); err != nil {
		return err
	}
	inRoot := func(args ...string) error {
		command := exec.Command(args[0], args[1:]...)
		command.Env, command.Dir, command.SysProcAttr = []string{system.Path, "HOME=/root"}, "/", &syscall.SysProcAttr{Chroot: root}
		return run(command)
	}
	const media = "/media"
	installPackages := func(names ...string) error {
		files, err := k.packageFiles(names)
		if err != nil {
			return err
		}
		return inRoot(append([]string{"/usr/bin/env", "--chdir", media, "rpm", "--install"}, files...)...)
	}
	own, ownErr := k.systemFiles(h)
	generated, err := k.generatedFiles(h)
	if err := errors.Join(ownErr, err); err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return system.BindReadOnly(filepath.Join(k.parts, "repos"), root+media) },
		func() error { return inRoot("/usr/bin/rpm", "--import", media+"/signing-key") },
		func() error { return installPackages("centos-release") },
		func() error { return installPackages(layout.Packages...) },
		func() error { return syscall.Unmount(root+media, 0) },
		func() error { return system.Put(root, slices.Concat(layout.Files, generated, own)...) },
		func() error { return inRoot(append([]string{"/usr/bin/systemctl", "enable"}, layout.Units...)...) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// reinstall gives a host that is off a new disk, with the operating system alone. The operator learns its new SSH key.
func (k *keeper) reinstall(h *blueprint.Host) error {
	bare := *h
	bare.Node, bare.Master, bare.Etcd, bare.Balancer, bare.Bare = false, false, false, false, true
	for _, step := range []func() error{
		func() error { return syscall.Unmount(k.machine(h.Name, "root"), syscall.MNT_DETACH) },
		func() error { return os.RemoveAll(k.machine(h.Name)) },
		func() error { return k.install(&bare) },
		k.listHostKeys,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// packageFiles finds packages in the distribution's repository and in 3.9's.
func (k *keeper) packageFiles(names []string) (files []string, err error) {
	repos := os.DirFS(filepath.Join(k.parts, "repos"))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		found, err := fs.Glob(repos, "o*/"+name+"-[0-9]*.rpm")
		found = slices.DeleteFunc(found, func(file string) bool { return strings.HasPrefix(file, "openshift-origin31") })
		if err != nil || len(found) != 1 {
			return nil, fmt.Errorf("test/e2e/packages builds %d packages named %s", len(found), name)
		}
		files = append(files, found[0])
	}
	return files, nil
}

// systemFiles are the host's identity, and whom it trusts.
func (k *keeper) systemFiles(h *blueprint.Host) ([]vfs.Entry, error) {
	// With two keys, of which the operator knows one, a client has to ask for the right one.
	second, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	packager, err := os.ReadFile(filepath.Join(k.parts, "repos/signing-key"))
	if err := errors.Join(keyErr, err); err != nil {
		return nil, err
	}
	hostKey := newKeyPair()
	entries := []vfs.Entry{
		vfs.File("/etc/hostname", 0o644, h.Hostname+"\n"), vfs.File("/etc/hosts", 0o644, k.hostsFile()),
		vfs.File("/etc/machine-id", 0o444, randomHex()+"\n"),
		vfs.File(hostKeyFile, 0o600, hostKey.private), vfs.File(hostKeyFile+".pub", 0o644, hostKey.public),
		vfs.File(strings.Replace(hostKeyFile, "ed25519", "ecdsa", 1), 0o600, encodeKey(second).private),
		vfs.Dir("/root/.ssh", 0o700), vfs.File("/root/.ssh/authorized_keys", 0o600, k.operator.public),
		vfs.File("/etc/ssl/certs/ca-certificates.crt", 0o644, string(k.webCA.Cert)), vfs.File(signingKey, 0o644, string(packager)),
	}
	if h.Bare {
		entries = append(entries, vfs.File("/etc/resolv.conf", 0o644, "nameserver "+blueprint.GatewayIP+"\n"))
	}
	return entries, nil
}

func randomHex() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it never fails
	return hex.EncodeToString(id)
}
