package rebuild

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Member is an etcd member's files.
type Member struct {
	Files []File
	// Manifest has no Path for a member that runs as a service.
	Manifest File
	// Config is the etcd.conf among the Files.
	Config *facts.Member
}

// BuildMember keeps the files of a host that has lost only its member's data. survivors is the other members' entries in etcd's list.
func (o Order) BuildMember(survivors []etcd.Member) (built Member, err error) {
	source := o.Host
	config := envfile.Parse(source.Files[facts.EtcdConfig].Content)
	if source.Standing() != facts.Joined {
		source = o.Member
		config = envfile.Parse([]byte(o.renamed(string(source.Files[facts.EtcdConfig].Content), source, o.memberAddress())))
		config.Set("ETCD_NAME", o.Host.NetworkName())
		built.Files, err = o.memberFiles()
	}
	built.Config = &facts.Member{Config: config}
	var peers []string
	for _, member := range append(survivors, etcd.Member{Name: built.Config.Name(), PeerURLs: strings.Split(built.Config.PeerURLs(), ",")}) {
		for _, url := range member.PeerURLs {
			peers = append(peers, member.Name+"="+url)
		}
	}
	config.Set("ETCD_INITIAL_CLUSTER", strings.Join(peers, ","))
	config.Set("ETCD_INITIAL_CLUSTER_STATE", "existing")
	// With this, the member would throw all the others out.
	if config.Get("ETCD_FORCE_NEW_CLUSTER") != "" {
		config.Set("ETCD_FORCE_NEW_CLUSTER", "false")
	}
	built.Files = append(built.Files, File{facts.EtcdConfig, config.Bytes(), 0o644, source.Name + "'s settings, to join the members that there are"})
	built.Manifest = o.etcdManifest(facts.HostOf(built.Config.URL()))
	return built, err
}

// etcdManifest is the host's own, unless that is lost or an earlier run has taken it away.
func (o Order) etcdManifest(address string) (manifest File) {
	donor := o.Member
	switch {
	case o.Host.Files[facts.EtcdManifest].Exists():
		manifest = copyOf(o.Host, facts.EtcdManifest, o.Host.Files[facts.EtcdManifest])
	case o.Host.Master && donor.EtcdConverted():
		manifest = copyOf(donor, facts.EtcdManifest, donor.Files[facts.EtcdManifest])
		manifest.Content = []byte(o.renamed(string(manifest.Content), donor, address))
	}
	return manifest
}

// memberAddress is the one that etcd knew the lost member by, if the host has that.
func (o Order) memberAddress() string {
	for _, member := range o.Members {
		if len(member.PeerURLs) > 0 && slices.Contains(o.Host.Addresses, facts.HostOf(member.PeerURLs[0])) {
			return facts.HostOf(member.PeerURLs[0])
		}
	}
	return o.Address
}

func (o Order) memberFiles() ([]File, error) {
	donor := o.Member
	setting := donor.Member.Config.Get
	trusted, _, _ := donor.Member.TLSFiles()
	signer, err := o.etcdAuthority(donor.Files[trusted].Content)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, path := range []string{trusted, setting("ETCD_PEER_TRUSTED_CA_FILE"), templates.EtcdProfile().Path} {
		if donor.Files[path].Exists() {
			files = append(files, copyOf(donor, path, donor.Files[path]))
		}
	}
	for _, side := range []string{"ETCD_", "ETCD_PEER_"} {
		model, err := firstIn(donor, setting(side+"CERT_FILE"))
		if err != nil {
			return nil, err
		}
		pair, err := o.reissue(signer, donor, model, setting(side+"CERT_FILE"), setting(side+"KEY_FILE"), o.memberAddress())
		if err != nil {
			return nil, err
		}
		files = append(files, pair...)
	}
	for _, file := range o.firstHostFiles(facts.EtcdDir) {
		if file.Path != facts.EtcdCA+".crt" {
			files = append(files, file)
		}
		// The archive's certificate may be from before a renewal, or a mere hard link.
		if file.Path == facts.EtcdCA+".key" {
			files = append(files, File{facts.EtcdCA + ".crt", certs.PEM(signer.Certificate), 0o644, "the members' CA"})
		}
	}
	return overlaid(files), nil
}
