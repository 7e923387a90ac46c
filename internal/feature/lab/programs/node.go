package programs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/nodeconfig"
	"github.com/okdup/okdup/internal/feature/lab/sdn"
)

func readNodeConfig(p *proc.Process, args []string, moreFlags string) (*nodeconfig.Config, *getopt.Options, error) {
	options, err := getopt.Parse(args, "config= loglevel= v= logspec= "+moreFlags)
	if err != nil {
		return nil, nil, err
	}
	file := p.FS.Abs(options.Value("config"))
	content, err := p.FS.ReadFile(file)
	if err != nil {
		return nil, nil, fmt.Errorf("unable to read node config: %w", err)
	}
	config, err := nodeconfig.Parse(file, content)
	return config, options, err
}

func (h host) flags(p *proc.Process, config *nodeconfig.Config) nodeconfig.Flags {
	return config.Flags("v"+p.Version, h.node.Host.IP)
}

func startNetwork(p *proc.Process, args []string) error {
	config, options, err := readNodeConfig(p, args, "kubeconfig= enable= disable=")
	if err != nil {
		return err
	}
	if err := config.CheckNetwork("v"+p.Version, p.FS.Exists); err != nil {
		return err
	}
	return sdn.Run(p, config, cmp.Or(options.Value("kubeconfig"), config.MasterKubeConfig), p.Ready)
}

// startNode is the 3.9 node: the kubelet and the network in one process, which ends if either does.
func (h host) startNode(p *proc.Process, args []string) error {
	config, options, err := readNodeConfig(p, args, "write-flags")
	if err == nil {
		err = config.CheckNode("v"+p.Version, p.FS.Exists)
	}
	switch {
	case err != nil:
		return err
	case options.Has("write-flags"):
		p.Println(h.flags(p, config).Line())
		return nil
	case blueprint.Release(p.Version) != blueprint.OldRelease:
		return errors.New("the lab does not run a 3.10 node from the 3.9 unit: start it as hyperkube kubelet")
	}
	var starting sync.WaitGroup
	starting.Add(2)
	kubeletReady, networkReady := sync.OnceFunc(starting.Done), sync.OnceFunc(starting.Done)
	defer kubeletReady()
	defer networkReady()
	ended := make(chan error, 2)
	go func() { ended <- h.node.Run(p, h.flags(p, config), kubeletReady) }()
	go func() { ended <- sdn.Run(p, config, config.MasterKubeConfig, networkReady) }()
	started := make(chan struct{})
	go func() { starting.Wait(); close(started) }()
	select {
	case err := <-ended:
		return err
	case <-started:
		p.Ready()
		return <-ended
	}
}

func (h host) nodeConfig(p *proc.Process) error {
	config, _, err := readNodeConfig(p, p.Args[1:], "")
	if err != nil {
		return err
	}
	flags, err := config.KubeletFlags("v"+p.Version, h.node.Host.IP)
	if err == nil {
		p.Println(flags.Line())
	}
	return err
}

func (h host) hyperkube(p *proc.Process) error {
	if len(p.Args) < 2 || p.Args[1] != "kubelet" {
		return errors.New("of its commands, the lab has only kubelet")
	}
	if slices.Contains(p.Args, "--version") {
		p.Println("Kubernetes", blueprint.Kubernetes(blueprint.Release(p.Version)))
		return nil
	}
	flags, err := nodeconfig.ParseFlags(p.Args[2:])
	if err = cmp.Or(err, flags.CheckRelease(blueprint.Release(p.Version)), flags.CheckRuntime()); err == nil {
		err = restoreCPUState(p, flags)
	}
	if err == nil {
		h.auditSkew(blueprint.Release(p.Version))
		err = h.node.Run(p, flags, p.Ready)
	}
	if err != nil {
		return fmt.Errorf("failed to run Kubelet: %w", err)
	}
	return nil
}

// auditSkew notices a 3.11 kubelet under an older API. At 3.10 that cannot be helped: a master's kubelet has to run the new API.
func (h host) auditSkew(release string) {
	for name, served := range h.plane.Serving() {
		if release == blueprint.LastRelease && served != release {
			h.plane.Log.Record(audit.KubeletAhead, h.node.Host.Name, "a %s kubelet started while the API on %s ran %s", release, name, served)
		}
	}
}

// restoreCPUState is the CPU manager's start: it notes its policy, and gives up on the note of another.
func restoreCPUState(p *proc.Process, flags nodeconfig.Flags) error {
	policy := flags.CPUPolicy(blueprint.Release(p.Version))
	if policy == "" {
		return nil
	}
	file := path.Join(flags.Get("root-dir", "/var/lib/kubelet"), "cpu_manager_state")
	content, err := p.FS.ReadFile(file)
	if err != nil {
		state := fmt.Appendf(nil, `{"policyName":%q,"defaultCpuSet":""}`, policy)
		return errors.Join(p.FS.MkdirAll(path.Dir(file), 0o750), p.FS.WriteFile(file, state, 0o644))
	}
	var state struct{ PolicyName string }
	if err := json.Unmarshal(content, &state); err != nil || state.PolicyName != policy {
		return fmt.Errorf("panic: [cpumanager] state file: policy configured %q != policy from state file %q", policy, state.PolicyName)
	}
	return nil
}
