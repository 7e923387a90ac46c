package lab

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/okdup/okdup/internal/feature/lab/balancer"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const loopback = "127.0.0.1:0"

// Access is all that is needed to reach a running lab's hosts as root.
type Access struct {
	// ID is different for every lab that is started.
	ID         string `json:"id"`
	PrivateKey []byte `json:"privateKey"`
	// Hosts is keyed by inventory name.
	Hosts map[string]Endpoint `json:"hosts"`
}

// Endpoint is one host's SSH server.
type Endpoint struct {
	// Address is on loopback.
	Address string `json:"address"`
	// HostKey is in the form of an authorized_keys line.
	HostKey string `json:"hostKey"`
}

// publish opens the lab's doors on loopback and writes the files that lead to them.
func (l *Lab) publish(ca *pki.CA, gateway *vnet.Host) error {
	l.closers = append(l.closers, func() error { return release(l.dir) })
	access, err := l.serveSSH()
	if err != nil {
		return err
	}
	api, err := net.Listen("tcp", loopback)
	if err != nil {
		return err
	}
	go balancer.Serve(l.ctx, api, gateway.Dial, l.apiAddresses())
	// An administrator of its own keeps a visitor's set-up apart from the upgrade's changes.
	admin := ca.Issue(pki.Subject{CommonName: "lab-admin", Groups: []string{"system:cluster-admins"}, Client: true})
	kubeconfig := pki.NewKubeconfig("https://"+api.Addr().String(), ca.Cert, "lab-admin", pki.User{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key})

	var config, known strings.Builder
	for _, h := range l.cluster.Hosts {
		endpoint := access.Hosts[h.Name]
		_, port, _ := net.SplitHostPort(endpoint.Address)
		fmt.Fprintf(&config, "Host %s\n  Port %s\n", sshQuote(h.Name), port)
		fmt.Fprintf(&known, "%s %s\n", knownhosts.Normalize(endpoint.Address), endpoint.HostKey)
	}
	path := func(name string) string { return sshQuote(strings.ReplaceAll(filepath.Join(l.dir, name), "%", "%%")) }
	// Port 1 makes a name that the lab does not have fail here, and not lead to a real machine.
	fmt.Fprintf(&config, `Host *
  HostName 127.0.0.1
  Port 1
  User root
  IdentityFile %s
  IdentitiesOnly yes
  BatchMode yes
  UserKnownHostsFile %s
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
`, path(keyFile), path(knownHostsFile))

	err = errors.Join(
		writeFile(l.dir, keyFile, access.PrivateKey), writeFile(l.dir, knownHostsFile, []byte(known.String())),
		writeFile(l.dir, SSHConfigFile, []byte(config.String())), writeFile(l.dir, KubeconfigFile, kubeconfig.JSON()),
	)
	if err != nil {
		return err
	}
	return l.serveControl(access)
}

func sshQuote(word string) string {
	if !strings.ContainsAny(word, " \t\"'\\#=") {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}

func (l *Lab) serveSSH() (*Access, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	authorized, err := ssh.NewPublicKey(public)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "okdup lab")
	if err != nil {
		return nil, err
	}
	access := &Access{ID: strings.ToLower(rand.Text()), PrivateKey: pem.EncodeToMemory(block), Hosts: map[string]Endpoint{}}
	for name, m := range l.machines {
		server, err := m.ServeSSH(authorized, l.options.Latency)
		if err != nil {
			return nil, err
		}
		access.Hosts[name] = Endpoint{server.Address(), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(server.HostKey())))}
	}
	return access, nil
}
