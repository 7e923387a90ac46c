package fault

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
)

// BlockedDrain is the fault that only a drain's own time limit ends.
const BlockedDrain = "drain-blocked"

// Each waits for something that any upgrade must do to the host, whichever commands it uses.
var strikes = []Fault{
	{Name: "connection-drop", On: Node, Effect: "SSH drops while yum installs the new release, and yum runs on", inject: dropDuringYum},
	{Name: "reboot", On: Node, Effect: "The host reboots with the new packages and the old configuration", inject: rebootHalfway},
	{Name: "yum-fails", On: Node, Effect: "The transaction that installs the new release fails, with the node already stopped", inject: failYum},
	{Name: "pull-fails", On: Node, Effect: "The first pull of an image times out", inject: failPull},
	{Name: "etcd-pod-fails", On: MasterEtcd, Effect: "etcd's image arrives damaged, so its static pod crashes", Mend: removeImage("etcd"),
		inject: damageImage("etcd", "etcd", 2, "unexpected fault address 0x7f3a1c000000\nfatal error: fault\n[signal SIGBUS: bus error code=0x2]")},
	{Name: "api-pod-fails", On: Master, Effect: "The control plane's image arrives damaged, so the API's static pod crashes", Mend: removeImage("control-plane"),
		inject: damageImage("control-plane", "openshift", 127, "openshift: error while loading shared libraries: /lib64/libgssapi_krb5.so.2: invalid ELF header")},
	{Name: "kubelet-fails", On: Node, Effect: "hyperkube is damaged on disk, so the new kubelet does not start",
		Mend: `yum -y --disableexcludes=main reinstall "*-hyperkube"`, inject: damageKubelet},
	{Name: BlockedDrain, On: Worker, Effect: "A budget that spares no pod appears as the node is cordoned",
		Mend: "oc delete pdb --all -n accounts", MendOnMaster: true, inject: inTurn(placeLedger, budgetAtCordon)},
}

// whenInstalled calls act inside the first transaction that brings this package at 3.10 or later, once its files are in place.
func (s *scene) whenInstalled(suffix string, act func()) {
	s.machine.Events.OnChange(func(c event.Change) {
		if c.Kind == event.Package && c.Name == s.Cluster.Product.Prefix+suffix && isNew(s.machine.Packages.Get(c.Name)) && s.strikes() {
			act()
		}
	})
}

func isNew(p *rpm.Package) bool {
	return p != nil && blueprint.Release(p.Version) != blueprint.OldRelease
}

func dropDuringYum(s *scene) error {
	s.whenInstalled("-node", func() {
		s.machine.Disconnect()
		// Whoever connects again at once finds yum still at work.
		time.Sleep(s.machine.Clock.Scaled(3 * time.Minute))
	})
	return nil
}

// rebootHalfway waits for the host's Open vSwitch to go, which follows the new packages. From 3.10 on there is none.
func rebootHalfway(s *scene) error {
	if s.Cluster.Bootstrapped() {
		s.whenInstalled("-node", s.machine.RebootSoon)
		return nil
	}
	s.machine.Events.OnChange(func(c event.Change) {
		if c.Kind == event.Package && c.Name == "openvswitch" && c.Op == "remove" && s.strikes() {
			// The transaction may belong to a unit, which the shutdown waits for.
			s.machine.RebootSoon()
		}
	})
	return nil
}

func failYum(s *scene) error {
	s.machine.Packages.BeforeTransaction(func(install []*rpm.Package) error {
		i := slices.IndexFunc(install, func(p *rpm.Package) bool { return p.Name == s.Cluster.Product.Prefix+"-node" && isNew(p) })
		if i >= 0 && s.strikes() {
			return fmt.Errorf("%s: cpio: read failed - Input/output error", install[i])
		}
		return nil
	})
	return nil
}

func failPull(s *scene) error {
	s.machine.Docker.InTransit(func(image *docker.Image) error {
		// The kubelet pulls 3.9's images for pods that move, and tries again by itself.
		if !strings.Contains(image.Name, ":v"+blueprint.OldRelease) && s.strikes() {
			return errors.New("error pulling image configuration: net/http: TLS handshake timeout")
		}
		return nil
	})
	return nil
}

// crash registers a program that says its last words and ends, and returns its name.
func (s *scene) crash(code int, words string) string {
	s.machine.Register(s.placed.Name, func(p *proc.Process) int { return p.Complain(code, "%s", words) })
	return s.placed.Name
}

func damageImage(component, program string, code int, words string) func(*scene) error {
	return func(s *scene) error {
		damaged := s.crash(code, words)
		s.machine.Docker.InTransit(func(image *docker.Image) error {
			if strings.Contains(path.Base(image.Name), component) && s.strikes() {
				for i, file := range image.Files {
					if path.Base(file.Path) == program {
						image.Files[i] = proc.Binary(file.Path, damaged, "")
					}
				}
			}
			return nil
		})
		return nil
	}
}

// removeImage makes the kubelet pull the image again.
func removeImage(component string) string {
	return `docker rmi -f $(docker images --format "{{.Repository}}:{{.Tag}}" | grep ` + component + ")"
}

func damageKubelet(s *scene) error {
	damaged := s.crash(127, "/usr/bin/hyperkube: error while loading shared libraries: unexpected PLT reloc type 0x00")
	s.whenInstalled("-hyperkube", func() {
		_ = s.machine.FS.Put(proc.Binary("/usr/bin/hyperkube", damaged, "")) // on a full disk, yum fails anyway
	})
	return nil
}

func budgetAtCordon(s *scene) error {
	s.whenCordoned(func() {
		if s.strikes() {
			_ = s.create("budget.yaml") // only its namespace's removal could fail it, and that ends the fault
		}
	})
	return nil
}
