package fault

import (
	"bytes"
	"errors"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// SavedSnapshot is where the fault etcd-lost leaves a snapshot on the first member.
const SavedSnapshot = "/root/etcd-snapshot.db"

var (
	severalMasters = requires("a lab at 3.10 or 3.11 with several masters", func(c *blueprint.Cluster) bool { return c.Bootstrapped() && len(c.Masters()) > 1 })
	threeMembers   = requires("three etcd members", func(c *blueprint.Cluster) bool { return len(c.EtcdMembers()) >= 3 })
	memberApart    = requires("a lab at 3.10 or 3.11 with three etcd members on hosts of their own", func(c *blueprint.Cluster) bool {
		return c.Bootstrapped() && len(c.EtcdMembers()) >= 3 && !slices.ContainsFunc(c.EtcdMembers(), func(h *blueprint.Host) bool { return h.Node })
	})
)

// disasters take the control plane down, or a part of it for good.
var disasters = []Fault{
	{Name: "master-lost", On: Master, Effect: "The master's machine is gone, and a bare one has its name and address", needs: severalMasters,
		inject: inTurn(script(stopNode), awaitNotReady, reinstall)},
	{Name: "member-lost", On: Member, Effect: "The etcd host's machine is gone, and a bare one has its name and address", needs: memberApart, inject: reinstall},
	{Name: "quorum-lost", On: Cluster, Effect: "Every etcd member but the first has lost its data", needs: threeMembers, stopsEtcd: true,
		inject: func(s *scene) error { return s.loseData(s.Cluster.EtcdMembers()[1:]) }},
	{Name: "etcd-lost", On: Cluster, Effect: "Every etcd member has lost its data; the first has a snapshot, " + SavedSnapshot, needs: inService, stopsEtcd: true,
		inject: inTurn(saveSnapshot, func(s *scene) error { return s.loseData(s.Cluster.EtcdMembers()) })},
	{Name: "certificates-expired", On: Cluster, Effect: "Every certificate but the CAs has ended, and the hosts have rebooted", stopsEtcd: true, inject: expire(false)},
	{Name: "ca-expired", On: Cluster, Effect: "The CAs have ended with all that they signed, and the hosts have rebooted", stopsEtcd: true, inject: expire(true)},
}

func reinstall(s *scene) error { return s.Reinstall(s.Host) }

func saveSnapshot(s *scene) error {
	snapshot, err := s.Etcd.Snapshot()
	if err != nil {
		return err
	}
	return s.Machines[s.Cluster.EtcdMembers()[0].Name].FS.Put(vfs.File(SavedSnapshot, 0o600, string(snapshot)))
}

func (s *scene) loseData(members []*blueprint.Host) (err error) {
	for _, h := range members {
		m := s.Machines[h.Name]
		err = errors.Join(err, m.FS.RemoveAll(h.EtcdDataDir+"/member"), m.Reboot())
	}
	return err
}

func expire(cas bool) func(*scene) error {
	return func(s *scene) error {
		ager := &pki.Ager{CAs: cas, Signers: s.signers()}
		var err error
		for _, secret := range s.Store.List(apiserver.Secrets, "") {
			aged, parseErr := apiserver.ParseJSON(ager.Age(secret.JSON()))
			err = errors.Join(err, parseErr)
			// The controllers would put the CA that they have in memory back into a token.
			if secret.Str("type") != apiserver.TokenSecretType && !bytes.Equal(aged.JSON(), secret.JSON()) {
				_, updateErr := s.admin.Update(apiserver.Secrets, secret.Namespace(), secret.Name(), func(o apiserver.Object) { o["data"] = aged["data"] })
				err = errors.Join(err, updateErr)
			}
		}
		for _, h := range s.Cluster.Hosts {
			err = errors.Join(err, ageFiles(s.Machines[h.Name].FS, ager))
		}
		for _, h := range s.Cluster.Hosts {
			err = errors.Join(err, s.Machines[h.Name].Reboot())
		}
		return err
	}
}

func (s *scene) signers() (signers []*pki.CA) {
	for _, h := range []*blueprint.Host{s.Cluster.Masters()[0], s.Cluster.EtcdMembers()[0]} {
		for _, stem := range pki.SignerFiles {
			// Each host has only some.
			if ca, err := s.signer(h, stem); err == nil {
				signers = append(signers, ca)
			}
		}
	}
	return signers
}

func (s *scene) signer(h *blueprint.Host, stem string) (*pki.CA, error) {
	certificate, certificateErr := s.Machines[h.Name].FS.ReadFile(stem + ".crt")
	key, keyErr := s.Machines[h.Name].FS.ReadFile(stem + ".key")
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return nil, err
	}
	return pki.LoadCA(certificate, key)
}

func ageFiles(disk *vfs.FS, ager *pki.Ager) (err error) {
	var files []string
	for _, folder := range slices.DeleteFunc(slices.Clone(pki.CertificateFolders), func(folder string) bool { return !disk.Exists(folder) }) {
		err = errors.Join(err, disk.Walk(folder, func(name string, info *vfs.Info) error {
			if info.Mode().IsRegular() {
				files = append(files, name)
			}
			return nil
		}))
	}
	for _, name := range files {
		content, _ := disk.ReadFile(name) // a sync pod's scratch file may have gone
		if aged := ager.Age(content); !bytes.Equal(aged, content) {
			err = errors.Join(err, disk.WriteFile(name, aged, 0o600))
		}
	}
	return err
}
