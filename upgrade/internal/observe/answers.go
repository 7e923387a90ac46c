package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Answer reads what an operation asks for.
func (o *Observer) Answer(ctx context.Context, v *target.View, asked facts.Questions) *target.View {
	answers := facts.Answers{Patches: o.patches(ctx, asked)}
	if v.API != nil && len(asked.Newcomers)+len(asked.Leaving) > 0 {
		var subnetsErr, volumesErr, intakesErr error
		answers.Subnets, subnetsErr = o.subnets(ctx)
		answers.Volumes, volumesErr = o.localVolumes(ctx, asked.Leaving)
		answers.Intakes, intakesErr = o.intakes(ctx, v.Cluster, asked.Newcomers)
		answers.Err = errors.Join(subnetsErr, volumesErr, intakesErr)
	}
	if asked.Donors != (facts.Donors{}) {
		var err error
		answers.Donation, err = o.donation(ctx, v.Cluster, asked.Donors)
		answers.Err = errors.Join(answers.Err, err)
	}
	if asked.Certificates {
		answers.Holdings, answers.Err = o.Holdings(ctx, v.Cluster)
	}
	next := *v.Cluster
	next.Answers = answers
	return v.On(&next)
}

func (o *Observer) patches(ctx context.Context, asked facts.Questions) map[string]facts.Patches {
	patches := byHost(o, asked.Updates, func(h *facts.Host) (p facts.Patches) {
		p.Updates, p.Err = host.PendingUpdates(ctx, o.Conns[h.Name], h.HeldPackages())
		return p
	})
	maps.Copy(patches, byHost(o, asked.Reboots, func(h *facts.Host) facts.Patches {
		p := patches[h.Name]
		if p.Err == nil {
			p.Reboot, p.Err = host.NeedsReboot(ctx, o.Conns[h.Name])
		}
		return p
	}))
	return patches
}

func (o *Observer) subnets(ctx context.Context) (map[string]kube.HostSubnet, error) {
	var all []kube.HostSubnet
	err := ifServed(list(&all, kube.HostSubnets.In(""), nil))(ctx, o.API)
	subnets := map[string]kube.HostSubnet{}
	for _, subnet := range all {
		subnets[subnet.Metadata.Name] = subnet
	}
	return subnets, err
}

// localVolumes finds those that are pinned to a Node, and those that its pods mount from its disks.
func (o *Observer) localVolumes(ctx context.Context, nodes []*kube.Node) (map[string][]string, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	volumes, err := kube.List[kube.LocalVolume](ctx, o.API, kube.PersistentVolumes.In(""), nil)
	if err != nil {
		return nil, err
	}
	local := map[string][]string{}
	for _, node := range nodes {
		name := node.Metadata.Name
		pods, err := kube.List[kube.ClaimUser](ctx, o.API, kube.Pods.In(""), kube.OnNode(name))
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			mounted := slices.ContainsFunc(pods, func(pod kube.ClaimUser) bool { return pod.Mounts(volume) })
			if mounted || volume.Spec.ClaimRef != nil && volume.PinnedTo(node) {
				local[name] = append(local[name], volume.Metadata.Name)
			}
		}
	}
	return local, nil
}

// intakes reads each model once, and asks each master for all names at once.
func (o *Observer) intakes(ctx context.Context, c *facts.Cluster, blueprints []facts.Blueprint) (map[string]*facts.Intake, error) {
	intakes := map[string]*facts.Intake{}
	var newcomers []*facts.Host
	var names []string
	for _, blueprint := range blueprints {
		shared, err := o.readModel(ctx, blueprint)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", blueprint.Model.Name, err)
		}
		for _, h := range blueprint.Hosts {
			intake := shared
			intake.Setup, intake.SeenAs = h.Provisioning.Read(), map[string][]string{}
			intakes[h.Name] = &intake
			newcomers, names = append(newcomers, h), append(names, h.NetworkName())
		}
	}
	if len(newcomers) == 0 {
		return nil, nil
	}
	o.each(newcomers, func(h *facts.Host) { intakes[h.Name].Err = o.readNewcomer(ctx, h, intakes[h.Name]) })
	for _, master := range c.Masters() {
		addresses, err := host.ResolveNames(ctx, o.Conns[master.Name], names)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", master.Name, err)
		}
		for _, h := range newcomers {
			intakes[h.Name].SeenAs[master.Name] = addresses[h.NetworkName()]
		}
	}
	return intakes, nil
}

func (o *Observer) readModel(ctx context.Context, blueprint facts.Blueprint) (intake facts.Intake, err error) {
	conn := o.Conns[blueprint.Model.Name]
	intake.Blueprint = blueprint
	if intake.Has, err = host.ReadModel(ctx, conn, blueprint.NamedFiles()); err != nil {
		return intake, err
	}
	o.learnSecrets(intake.Has.Files)
	// A bare host has no skopeo. The model has the logins and proxies that it will get.
	if blueprint.Hosts[0].Minimums.Images && len(blueprint.Images) > 0 {
		intake.Refused, err = host.AskRegistries(ctx, conn, blueprint.Images)
	}
	if errors.Is(err, host.ErrNoSkopeo) {
		return intake, nil
	}
	return intake, err
}

func (o *Observer) readNewcomer(ctx context.Context, h *facts.Host, intake *facts.Intake) (err error) {
	conn := o.Conns[h.Name]
	paths := slices.Concat(facts.IntakeFiles, slices.Sorted(maps.Keys(intake.Has.Files)), intake.NamedFiles())
	if intake.Files, err = host.ReadFiles(ctx, conn, paths); err != nil {
		return err
	}
	server, api := intake.Model.APIEndpoint().Server, intake.APIName()
	if !h.Node {
		server, api = intake.Model.Member.URL(), facts.HostOf(intake.Model.Member.URL())
	}
	if api == "" {
		return fmt.Errorf("%s on %s names no API", facts.NodeKubeconfig, intake.Model.Name)
	}
	intake.Newcomer, err = host.ReadNewcomer(ctx, conn, server, api, h.NetworkName(), intake.Devices())
	return err
}

func (o *Observer) donation(ctx context.Context, c *facts.Cluster, donors facts.Donors) (d facts.Donation, err error) {
	read := func(h *facts.Host, folders []string, paths ...string) host.Files {
		files, failure := host.ReadFolders(ctx, o.Conns[h.Name], folders, paths)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", h.Name, failure))
		}
		o.learnSecrets(files)
		return files
	}
	if master := donors.Master; master != nil {
		paths := []string{facts.APIManifest, facts.ControllersManifest, facts.FirstCA, journal.Path}
		for _, reference := range master.ControlPlane.References() {
			paths = append(paths, reference.Path)
		}
		for _, tool := range templates.MasterTools() {
			paths = append(paths, tool.Path)
		}
		d.MasterFiles = read(master, []string{facts.MasterDir}, paths...)
	}
	for _, h := range c.Members() {
		if !d.EtcdCA[facts.EtcdCA+".key"].Exists() {
			d.EtcdCA = read(h, nil, facts.EtcdCA+".crt", facts.EtcdCA+".key")
		}
	}
	if member := donors.Member; member != nil {
		var listErr error
		d.Members, listErr = etcd.Members(ctx, o.EtcdAccess(member))
		err = errors.Join(err, listErr)
	}
	return d, err
}
