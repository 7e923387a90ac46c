package facts

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// KnownPaths are the files that are read of every host with these roles.
func (h *Host) KnownPaths(product templates.Product) ([]string, error) {
	paths := append(h.platformPaths(), AtomicMarker, BootIDFile, StandingFile)
	var ours []templates.File
	if h.Node {
		paths = append(paths, NodeConfig, BootstrapNodeConfig, BootstrapKubeconfig, NodeKubeconfig, NodeCertificates, NameOverride,
			Sysconfig(h.NodeUnit()), YumConfig, OriginKey, JournaldConfig, TunedProfile, DockerSDNUnit)
		paths = append(paths, glusterIdentity, VolumeConfig, PreviousConfig, EvictedFile,
			KubeletClientPair, KubeletServingPair, KubeletPendingKey, NodeResolvConf, OldServingCertificate)
		for _, r := range release.WithNodeGroups() {
			paths = append(paths, OriginRepository(r))
		}
		for _, repository := range h.Repositories {
			paths = append(paths, RepoFile(repository.Name))
		}
		service, serviceErr := templates.NodeService(product)
		dns, dnsErr := templates.DNS(h.DNS)
		tuned, tunedErr := templates.Tuned(h.Tuned)
		if err := errors.Join(serviceErr, dnsErr, tunedErr); err != nil {
			return nil, err
		}
		ours = slices.Concat(service, dns, tuned)
	}
	if h.Master {
		paths = append(paths, MasterConfig, MasterEnv, MasterCA, MasterCAKey, MasterCABundle, FirstCA,
			SavedSCCs, ServiceSigner, AdminKubeconfig, BootstrapperConfig,
			APIManifest, ControllersManifest, Sysconfig(h.APIUnit()), Sysconfig(h.ControllersUnit()), journal.Path)
		paths = slices.Concat(paths, UnitFiles(h.APIUnit()), UnitFiles(h.ControllersUnit()))
		ours = append(ours, templates.MasterTools()...)
	}
	if h.Etcd {
		paths = append(paths, EtcdConfig, EtcdManifest, EtcdLocalUnit)
		ours = append(ours, templates.EtcdProfile())
	}
	for _, file := range ours {
		paths = append(paths, file.Path)
	}
	return paths, nil
}

// Parse completes a host whose State has been read.
func (h *Host) Parse() {
	if h.Master {
		h.ControlPlane = &ControlPlane{Images: map[string]string{}, Mounts: map[string][]string{}}
		for _, manifest := range MasterManifests {
			if pod, err := h.parseYAML(manifest); err == nil {
				h.ControlPlane.Images[manifest] = pod.Text(yamledit.At("spec.containers.0.image"))
				h.ControlPlane.Mounts[manifest] = mountsOf(pod)
			}
		}
		h.ControlPlane.Config, h.ControlPlane.ConfigErr = h.parseYAML(MasterConfig)
		if h.ControlPlane.ConfigErr != nil && h.Standing() != Joined {
			h.ControlPlane.Config, h.ControlPlane.ConfigErr = yamledit.Parse([]byte("kind: Missing"))
		}
		h.useAdminContext()
	}
	if h.Etcd {
		h.Member = &Member{Config: envfile.Parse(h.Files[EtcdConfig].Content)}
	}
	if !h.Node {
		return
	}
	k := &Kubelet{ConfigPath: NodeConfig, Sysconfig: envfile.Parse(h.Files[Sysconfig(h.NodeUnit())].Content)}
	if !h.Files[NodeConfig].Exists() && h.Files[BootstrapNodeConfig].Exists() {
		k.ConfigPath = BootstrapNodeConfig
	}
	k.Config, k.ConfigErr = h.parseYAML(k.ConfigPath)
	override := ""
	if h.Standing() != Joined {
		override = h.NameOverride
		if k.ConfigErr != nil {
			k.Config, k.ConfigErr = yamledit.Parse([]byte("kind: Missing"))
		}
	}
	if k.ConfigErr == nil {
		k.NodeName = strings.ToLower(cmp.Or(k.Config.Text(yamledit.At("nodeName")), override, h.Hostname))
	}
	h.Kubelet = k
}

// Hosts are read again after each step, and most of their files are as they were, and as on other hosts.
var (
	documents = memo.NewFallible(parseSharing)
	secretsIn = memo.New(secret.InFile)
	// lastDocument is most often another node's configuration, which differs in a name and an address.
	lastDocument atomic.Pointer[yamledit.Document]
)

func parseSharing(text string) (*yamledit.Document, error) {
	document, err := yamledit.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	if last := lastDocument.Load(); last != nil {
		document.ShareWith(last)
	}
	lastDocument.Store(document)
	return document, nil
}

func (h *Host) parseYAML(path string) (document *yamledit.Document, err error) {
	document, err = documents.Of(string(h.Files[path].Content))
	if h.Files[path].Kind != host.Regular {
		document, err = nil, errors.New("there is no such file")
	}
	if err != nil && h.lenient {
		return yamledit.Parse([]byte("kind: Unreadable"))
	}
	return document, err
}

// NamedPaths are the files that the host's configuration names, and that have not been read.
func (h *Host) NamedPaths() []string {
	paths := append(h.cloudConfigs(), h.instanceFiles()...)
	if h.Master && h.ControlPlane.ConfigErr == nil {
		paths = append(paths, h.ControlPlane.LoopbackKubeconfig())
		for _, reference := range h.ControlPlane.References() {
			paths = append(paths, reference.Path)
			paths = append(paths, reference.Homes()...)
		}
	}
	if h.Etcd {
		ca, certificate, key := h.Member.TLSFiles()
		paths = append(paths, ca, certificate, key, h.Member.ServingCertificate(), h.Member.Config.Get("ETCD_PEER_TRUSTED_CA_FILE"), h.Member.LogDir())
	}
	if h.Node && h.Kubelet.ConfigErr == nil {
		paths = append(paths, h.OldKubeconfig())
		if certificate := h.Kubelet.Config.Text(yamledit.At("servingInfo.certFile")); certificate != "" {
			paths = append(paths, resolve(NodeDir, certificate))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" || h.Files[path].Exists() })
}

// Secrets lists the values in the host's configuration that must never be shown or logged. It may leave
// out those of files that are as they were earlier.
func (h *Host) Secrets(earlier host.Files) []string {
	found := h.platformSecrets()
	for path, file := range h.Files {
		// A script's settings are code, and the journal is large and has none.
		if path != journal.Path && !bytes.HasPrefix(file.Content, []byte("#!")) && !bytes.Equal(file.Content, earlier[path].Content) {
			found = append(found, memo.OfBytes(secretsIn, file.Content)...)
		}
	}
	for _, unit := range []string{h.NodeUnit(), h.APIUnit(), h.ControllersUnit()} {
		content := h.Files[Sysconfig(unit)].Content
		if bytes.Equal(content, earlier[Sysconfig(unit)].Content) {
			continue
		}
		file := envfile.Parse(content)
		for _, key := range file.Keys() {
			found = append(found, secret.In(key, file.Get(key))...)
		}
	}
	if h.Master && h.ControlPlane.ConfigErr == nil {
		h.ControlPlane.Config.EachString(func(key yamledit.Path, value string) {
			last := strings.TrimSuffix(key.String(), ".value")
			if strings.HasSuffix(last, ".bindPassword") || strings.HasSuffix(last, ".clientSecret") {
				found = append(found, value)
			}
		})
	}
	return found
}
