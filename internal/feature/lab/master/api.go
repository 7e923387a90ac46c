package master

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// API is "openshift start master api". It returns when the process is told to end.
func (pl *Plane) API(p *proc.Process, host *blueprint.Host, args []string) error {
	api, err := pl.start(p, host, args)
	if err != nil {
		return err
	}
	// The API takes its address from the configuration alone.
	api.address = api.config.ServingInfo.BindAddress
	if err := errors.Join(api.startAdmission(), pl.openAuditLog(api), pl.startCloud(api, api.config.KubernetesMasterConfig.APIServerArguments)); err != nil {
		return err
	}
	if err := pl.awaitEtcd(api); err != nil || p.Context().Err() != nil {
		return err
	}
	kubelets := api.config.KubeletClientInfo
	toKubelets, err := link.TLS(p.FS, api.config.resolve(kubelets.CA), api.config.resolve(kubelets.CertFile), api.config.resolve(kubelets.KeyFile))
	if err != nil {
		return err
	}

	pl.auditStart(api)
	server := apiserver.NewServer(pl.Store, apiserver.Config{
		Release: api.release, Build: p.Version, ClientCAs: api.tls.ClientCAs, DefaultNodeSelector: api.config.ProjectConfig.DefaultNodeSelector,
		Etcd:          pl.Etcd.Quorum,
		KubeletHealth: func(node apiserver.Object) error { return kubeletHealth(p, toKubelets, node) },
		KubeletExec:   kubeletExec(p, toKubelets),

		PodPresetAPI:       api.config.servesPodPresets(),
		PodPresetAdmission: api.config.switchesOn("PodPreset"),
		PodNodeConstraints: api.config.switchesOn("PodNodeConstraints"),
		AlwaysPullImages:   api.config.switchesOn("AlwaysPullImages"),
		AllowedRegistries:  api.config.allowedRegistries(),
		Gates:              api.config.apiGates(),
	})
	defer server.Close()
	if err := server.EnsureSystemPriorities(); err != nil {
		return err
	}
	if _, err := link.Serve(p, api.address, pl.servingConfig(api.tls.Certificates[0]), pl.withLogin(api, server)); err != nil {
		return err
	}
	pl.setServing(host.Name, api.release)
	p.AtExit(func() { pl.setServing(host.Name, "") })
	p.Printf("Serving securely on %s\n", api.address)
	p.Ready()
	<-p.Context().Done()
	return nil
}

func (pl *Plane) servingConfig(certificate tls.Certificate) *tls.Config {
	config, forVisitors := apiserver.TLSConfig(certificate), apiserver.TLSConfig(pl.GatewayCertificate)
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if strings.HasPrefix(hello.Conn.RemoteAddr().String(), pl.GatewayIP+":") {
			return forVisitors, nil
		}
		return nil, nil
	}
	return config
}

func (pl *Plane) setServing(host, release string) {
	defer pl.Changed.Beat()
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if pl.serving == nil {
		pl.serving = map[string]string{}
	}
	if pl.serving[host] = release; release == "" {
		delete(pl.serving, host)
	}
	if len(pl.serving) == 0 && len(pl.Cluster.Masters()) > 1 {
		pl.Log.Record(audit.APIOutage, "", "the API on %s stopped while no other master served", host)
	}
}

// awaitEtcd returns once a member that the configuration names is healthy, or the process is told to end.
func (pl *Plane) awaitEtcd(api *process) error {
	info := api.config.EtcdClientInfo
	config, err := link.TLS(api.FS, api.config.resolve(info.CA), api.config.resolve(info.CertFile), api.config.resolve(info.KeyFile))
	if err != nil {
		return err
	}
	pl.Changed.Until(api.Context(), func() bool {
		var failures error
		for _, url := range info.URLs {
			member := link.New(api.Process, url, config)
			_, err := member.Get("/health")
			member.Close()
			if err == nil {
				return true
			}
			failures = errors.Join(failures, err)
		}
		api.Complain(0, "Waiting for etcd: %v", failures)
		return false
	})
	return nil
}

func kubeletHealth(p *proc.Process, config *tls.Config, node apiserver.Object) error {
	port := cmp.Or(node.Int("status", "daemonEndpoints", "kubeletEndpoint", "Port"), 10250)
	kubelet := link.New(p, "https://"+net.JoinHostPort(node.Name(), strconv.Itoa(port)), config)
	defer kubelet.Close()
	_, err := kubelet.Get("/healthz")
	return err
}

// openAuditLog writes the log's first line, and looks whether the host can see it.
func (pl *Plane) openAuditLog(api *process) error {
	file := api.config.resolve(api.config.AuditConfig.AuditFilePath)
	if !api.config.AuditConfig.Enabled || file == "" || api.config.AuditConfig.AuditFilePath == "-" {
		return nil
	}
	line := fmt.Sprintf("%s AUDIT: the API started as process %d\n", time.Now().UTC().Format(time.RFC3339Nano), api.PID)
	earlier, _ := api.FS.ReadFile(file) // a missing log is created
	if err := errors.Join(api.FS.MkdirAll(path.Dir(file), 0o755), api.FS.WriteFile(file, append(earlier, line...), 0o600)); err != nil {
		return fmt.Errorf("could not open the audit log: %w", err)
	}
	if onHost, _ := api.Kernel.FS.ReadFile(file); !strings.HasSuffix(string(onHost), line) {
		pl.Log.Record(audit.AuditLogLost, api.host.Name, "the API writes %s inside its container, where it is lost at each restart", file)
	}
	return nil
}

// auditStart records what an API that starts without complaint can still be wrong about.
func (pl *Plane) auditStart(api *process) {
	pl.auditLogins(api)
	if api.release == blueprint.OldRelease {
		return
	}
	if keys := api.config.leftovers(); len(keys) > 0 {
		pl.Log.Record(audit.UnmigratedConfig, api.host.Name, "a %s API started on a configuration that still has %s", api.release, strings.Join(keys, ", "))
	}
	pl.auditStorage(api)
	for _, node := range pl.Store.List(apiserver.Nodes, "") {
		ahead := node.Str("status", "nodeInfo", "kubeletVersion") == blueprint.Kubernetes(blueprint.LastRelease)
		if ahead && node.Ready() && api.release != blueprint.LastRelease {
			pl.Log.Record(audit.KubeletAhead, api.host.Name, "a %s API started while the kubelet of %s ran %s", api.release, node.Name(), blueprint.LastRelease)
		}
	}
}

// auditStorage looks, as the first API of a release starts, whether the release before has rewritten every object.
func (pl *Plane) auditStorage(api *process) {
	if _, served := pl.reached.LoadOrStore(api.release, true); served || !blueprint.Before(pl.Cluster.Release, api.release) {
		return
	}
	previous := blueprint.Releases()[slices.Index(blueprint.Releases(), api.release)-1]
	if stale := pl.Store.Unmigrated(previous); len(stale) > 0 {
		pl.Log.Record(audit.UnmigratedStorage, "", "a %s API started on %s while %s had not yet rewritten %d objects, such as %s",
			api.release, api.host.Name, previous, len(stale), stale[0])
	}
}

func (pl *Plane) auditLogins(api *process) {
	passwordFiles := map[string]string{}
	for _, now := range api.config.OAuthConfig.IdentityProviders {
		passwordFiles[now.Name] = api.config.resolve(now.Provider.File)
	}
	for _, installed := range pl.Cluster.IdentityProviders {
		file, kept := passwordFiles[installed.Name]
		if !kept {
			pl.Log.Record(audit.LoginsLost, api.host.Name, "the API started without identity provider %s", installed.Name)
		}
		if installed.PasswordFile == "" {
			continue
		}
		content, _ := api.FS.ReadFile(file) // an unreadable file has no users
		for user := range pl.Cluster.Users {
			if !strings.Contains("\n"+string(content), "\n"+user+":") {
				pl.Log.Record(audit.LoginsLost, api.host.Name, "the API started on %s, which lacks user %s", file, user)
			}
		}
	}
}
