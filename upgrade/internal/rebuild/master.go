package rebuild

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Master is a master's files. The Manifests start its pods, and so go last.
type Master struct{ Files, Manifests []File }

// BuildMaster starts from a survivor's files, which are current, where a backup's may be of another release.
func (o Order) BuildMaster() (Master, error) {
	donor := o.Master
	var built Master
	for _, name := range slices.Sorted(maps.Keys(o.MasterFiles)) {
		file := copyOf(donor, name, o.MasterFiles[name])
		switch {
		case o.MasterFiles[name].Kind != host.Regular || facts.OnlyOnFirst(name):
		case path.Dir(name) == facts.PodsDir:
			file.Content = []byte(o.renamed(string(file.Content), donor, o.Address))
			built.Manifests = append(built.Manifests, file)
		case name == donor.ControlPlane.LoopbackKubeconfig():
			file.Content = serverLine.ReplaceAllFunc(file.Content, func(line []byte) []byte { return []byte(o.renamed(string(line), donor, o.Address)) })
			built.Files = append(built.Files, file)
		default:
			built.Files = append(built.Files, file)
		}
	}
	config, configErr := o.masterConfig()
	serving, servingErr := o.masterLeaf("servingInfo", o.clusterAuthority)
	client, clientErr := o.masterLeaf("etcdClientInfo", func() (*certs.Authority, error) {
		return o.etcdAuthority(donor.Files[donor.ControlPlane.File("etcdClientInfo.ca")].Content)
	})
	admin := copyOf(donor, "/root/.kube/config", donor.Files[facts.AdminKubeconfig])
	built.Files = overlaid(built.Files, slices.Concat(o.firstHostFiles("/etc/origin/"), serving, client, []File{config, admin})...)
	return built, errors.Join(configErr, servingErr, clientErr)
}

var serverLine = regexp.MustCompile(`server"?: .*`)

// ownAddressKeys are the settings in which masters differ.
var ownAddressKeys = []string{"kubernetesMasterConfig.masterIP", "servingInfo.bindAddress", "dnsConfig.bindAddress"}

func (o Order) masterConfig() (File, error) {
	donor := o.Master
	file := copyOf(donor, facts.MasterConfig, o.MasterFiles[facts.MasterConfig])
	file.Origin += ", with the host's own address"
	config, err := yamledit.Parse(file.Content)
	if err != nil {
		return file, err
	}
	for _, key := range ownAddressKeys {
		if now := config.Text(yamledit.At(key)); o.renamed(now, donor, o.Address) != now {
			err = errors.Join(err, config.Set(yamledit.At(key), o.renamed(now, donor, o.Address)))
		}
	}
	content, writeErr := config.Bytes()
	file.Content = content
	return file, errors.Join(err, writeErr)
}

func (o Order) clusterAuthority() (*certs.Authority, error) {
	files := o.Master.Files
	return certs.LoadAuthority(files[facts.MasterCA].Content, files[facts.MasterCAKey].Content)
}

// masterLeaf has no files for a certificate that another CA signed. The survivor's copy of that stays.
func (o Order) masterLeaf(section string, authority func() (*certs.Authority, error)) ([]File, error) {
	donor := o.Master
	certFile, keyFile := donor.ControlPlane.File(section+".certFile"), donor.ControlPlane.File(section+".keyFile")
	model, err := firstIn(donor, certFile)
	if err != nil {
		return nil, err
	}
	signer, err := authority()
	if err != nil || !signer.Signed(model) {
		return nil, err
	}
	return o.reissue(signer, donor, model, certFile, keyFile, o.Address)
}
