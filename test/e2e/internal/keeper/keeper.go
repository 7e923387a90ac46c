//go:build linux

package keeper

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/install"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const bridge = "lab0"

type keeper struct {
	Folder
	*install.Installer
	// parts is the folder that test/e2e/install made: root, repos and real.
	parts, cgroup string
	// okd is the folder of OKD's own programs, or empty where they are stood in.
	okd string
	// webCA signs the package mirror's certificate.
	webCA    *pki.CA
	operator keyPair
}

// Keep runs the lab in folder until ctx ends. Once the hosts have booted, it calls report with
// whether the 3.9 cluster came to work. If not, they stay up, so that their logs can be read.
func Keep(ctx context.Context, folder Folder, parts, okd string, report func(error)) error {
	if os.Getpid() != 1 {
		return errors.New("the keeper runs only in namespaces of its own")
	}
	cluster, err := readBlueprint(folder)
	if err != nil {
		return err
	}
	if okd != "" && cluster.CloudProvider != "" {
		return errors.New("OKD's programs would call the cloud's metadata address: leave out openshift_cloudprovider_kind")
	}
	k := &keeper{Folder: folder, Installer: install.New(cluster), parts: parts, okd: okd, webCA: pki.NewCA("lab mirror"), operator: newKeyPair()}
	for _, step := range []func() error{system.KeepMountsPrivate, yieldMemory, k.mountProc, k.makeCgroup, k.makeNetwork, k.serveGateway, k.generateFiles, k.installHosts, k.equipOperator} {
		if err := step(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var hosts sync.WaitGroup
	defer hosts.Wait()
	defer cancel(nil)
	for number, h := range cluster.Hosts {
		hosts.Go(func() { cancel(k.power(ctx, h, number)) })
	}
	hosts.Go(func() { cancel(k.guard(ctx)) })
	report(k.populate(ctx))
	<-ctx.Done()
	return context.Cause(ctx)
}

func readBlueprint(folder Folder) (*blueprint.Cluster, error) {
	inv, err := inventory.Load(inventory.Options{Paths: []string{folder.Inventory()}})
	if err != nil {
		return nil, err
	}
	cluster, err := blueprint.Read(inv)
	switch {
	case err != nil:
		return nil, err
	case cluster.Product.Enterprise || !cluster.OpenShiftSDN():
		return nil, errors.New("the real-parts lab has packages only for origin with OpenShift SDN")
	case len(cluster.Masters()) > 1 && len(cluster.Balancers()) == 0:
		return nil, errors.New("several masters need a host in [lb]")
	}
	// The audit settings are not needed outside, and may not be JSON.
	public := *cluster
	public.Audit, public.IdentityProviders = nil, nil
	text, err := json.Marshal(public)
	return cluster, errors.Join(err, os.WriteFile(folder.State(BlueprintFile), text, 0o600))
}

func (k *keeper) makeCgroup() error {
	own, err := system.OwnCgroup()
	if err != nil {
		return err
	}
	k.cgroup = filepath.Join(own, "okdup-lab-"+strings.ToLower(rand.Text()[:10]))
	if err := os.WriteFile(k.State(cgroupFile), []byte(k.cgroup), 0o600); err != nil {
		return err
	}
	return os.Mkdir(k.cgroup, 0o755)
}

// makeNetwork makes one Ethernet segment, on which every address is a neighbour. Nothing leads out of it.
func (k *keeper) makeNetwork() error {
	return ip("link set lo up", "link add "+bridge+" address 02:00:00:00:ff:ff type bridge", "address add "+blueprint.GatewayIP+"/32 dev "+bridge,
		"link set "+bridge+" up", "route add default dev "+bridge)
}

func ip(commands ...string) error {
	command := exec.Command("ip", "-batch", "-")
	command.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	return run(command)
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command.Args, " "), err, output)
	}
	return nil
}

// hostsFile is the lab's name service.
func (k *keeper) hostsFile() string {
	text := "127.0.0.1 localhost " + strings.Join(registryNames, " ") + "\n" + blueprint.GatewayIP + " " + strings.Join(mirrorNames, " ") + "\n"
	for _, h := range k.Hosts {
		text += h.IP + " " + h.Hostname + " " + strings.Join(h.Names(), " ") + "\n"
	}
	front := append(k.Balancers(), k.Masters()...)[0]
	for _, name := range []string{k.APIHost, k.PublicHost} {
		if !strings.Contains(text, " "+name+" ") && !strings.Contains(text, " "+name+"\n") {
			text += front.IP + " " + name + "\n"
		}
	}
	return text
}

func (k *keeper) installHosts() error {
	var group errgroup.Group
	for _, h := range k.Hosts {
		group.Go(func() error {
			if err := k.install(h); err != nil {
				return fmt.Errorf("installing %s: %w", h.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// equipOperator makes the keeper's own namespaces the operator's machine: the real one, but with
// the lab's names and a home that holds only the lab's keys.
func (k *keeper) equipOperator() error {
	admin, err := os.ReadFile(k.machine(k.Masters()[0].Name, "root/etc/origin/master/admin.kubeconfig"))
	if err != nil {
		return err
	}
	err = system.Put(k.State(),
		vfs.Dir(HomeDir+"/.ssh", 0o700), vfs.File(HomeDir+"/.kube/config", 0o600, string(admin)),
		vfs.File(HomeDir+"/.ssh/id_ed25519", 0o600, k.operator.private), vfs.File(HomeDir+"/.ssh/id_ed25519.pub", 0o644, k.operator.public),
		vfs.File("etc/hosts", 0o644, k.hostsFile()),
		// ssh takes the home from here, and not from $HOME.
		vfs.File("etc/passwd", 0o644, "root:x:0:0:root:"+k.State(HomeDir)+":/bin/bash\n"),
	)
	return errors.Join(err, k.listHostKeys(), system.Bind(k.State("etc/hosts"), "/etc/hosts"), system.Bind(k.State("etc/passwd"), "/etc/passwd"))
}

func (k *keeper) listHostKeys() error {
	known := ""
	for _, h := range k.Hosts {
		key, err := os.ReadFile(k.machine(h.Name, "root", hostKeyFile+".pub"))
		if err != nil {
			return err
		}
		known += strings.Join(append(h.Names(), h.IP), ",") + " " + string(key)
	}
	return os.WriteFile(k.State(HomeDir, ".ssh/known_hosts"), []byte(known), 0o600)
}
