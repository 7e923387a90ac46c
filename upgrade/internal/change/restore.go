package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// StageSnapshot makes sure that the host has an intact copy of a snapshot, at the path where it was first saved.
type StageSnapshot struct {
	File backup.File
	// Local is the path of a verified copy on the operator's machine.
	Local string
}

func (c StageSnapshot) Describe() Description {
	return Description{Action: "copy", Target: c.File.Path + " to the host, and verify its checksum"}
}

func (c StageSnapshot) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	if sum, err := host.Checksum(ctx, workspace.Conn, c.File.OnHost); err != nil || sum == c.File.SHA256 {
		return err
	}
	local, err := os.Open(c.Local)
	if err != nil {
		return err
	}
	defer local.Close()
	if err := workspace.Conn.UploadFrom(ctx, c.File.OnHost, io.NewSectionReader(local, 0, c.File.Size)); err != nil {
		return err
	}
	sum, err := host.Checksum(ctx, workspace.Conn, c.File.OnHost)
	if err == nil && sum != c.File.SHA256 {
		err = errors.New("the copy on the host does not have the snapshot's checksum")
	}
	return err
}

// RestoreEtcd replaces the data of the host's member, which is stopped.
type RestoreEtcd struct {
	File backup.File
	// Peers is etcd's --initial-cluster.
	Peers string
	// AsItRuns is as in steps.Restore.
	AsItRuns bool
}

func (c RestoreEtcd) Describe() Description {
	return Description{
		Action: "restore", Target: "etcd's data from " + c.File.Path + ", and keep the present data beside it",
		Edits: []string{"put the new cluster token into " + facts.EtcdConfig},
	}
}

func (c RestoreEtcd) Apply(ctx context.Context, env *Env) error {
	member := env.Host.Member
	// The token gives the restored members a new cluster id, so that none talks to one with the old data.
	token := fmt.Sprint("okdup-rollback-", env.Journal.Rollback().Time.UnixMilli())
	unit, image, owner, aside := env.Host.EtcdUnit(), env.Host.EtcdImage(), "etcd:etcd", asideName("rollback")
	if c.AsItRuns {
		image, aside = env.Host.RestoreImage(), asideName("restore")
	}
	if err := keepToken(ctx, env, token); err != nil {
		return err
	}
	if c.AsItRuns && env.Host.EtcdConverted() {
		unit, owner = env.Host.NodeUnit(), "root:root"
		// A reboot may have started the pod again.
		if err := applyAll(ctx, env, []Change{StopService{facts.KubeletService}, EndEtcdPod{}}); err != nil {
			return err
		}
	}
	restore := host.RestoreEtcd(unit, image, owner, c.File.OnHost,
		member.DataDir(), member.Config.Get("ETCD_WAL_DIR"), "before-"+aside,
		"--name="+member.Name(), "--initial-advertise-peer-urls="+member.PeerURLs(), "--initial-cluster="+c.Peers, "--initial-cluster-token="+token)
	return env.job(ctx, host.EtcdJob, restore, 1)
}

// keepToken lets a member that later loses its data see that it had some. With another token, two such would found an empty cluster.
func keepToken(ctx context.Context, env *Env, token string) error {
	const key = "ETCD_INITIAL_CLUSTER_TOKEN"
	config := envfile.Parse(env.Host.Files[facts.EtcdConfig].Content)
	if config.Get(key) == token {
		return nil
	}
	config.Set(key, token)
	return WriteFile{Path: facts.EtcdConfig, Content: config.Bytes(), Mode: 0o644}.Apply(ctx, env)
}

func asideName(command string) string {
	return command + "-" + time.Now().UTC().Format("20060102T150405.000Z")
}

// ReturnPackages removes the packages that the upgrade added, and installs stored ones.
type ReturnPackages struct{ Remove, Install host.Packages }

func (c ReturnPackages) Describe() Description {
	edits := c.Install.Builds()
	for _, name := range slices.Sorted(maps.Keys(c.Remove)) {
		edits = append(edits, "without "+name)
	}
	return Description{Action: "install", Target: "the stored packages", Edits: edits}
}

func (c ReturnPackages) Apply(ctx context.Context, env *Env) error {
	if len(c.Remove) > 0 {
		// --nodeps is safe, since the packages that depend on these are replaced next.
		erase := append([]string{"rpm", "-e", "--nodeps"}, slices.Sorted(maps.Keys(c.Remove))...)
		if err := env.job(ctx, host.YumJob, host.Command(erase...), 1); err != nil {
			return err
		}
	}
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil || len(c.Install) == 0 {
		return err
	}
	return env.job(ctx, host.YumJob, workspace.ReturnPackages(c.Install), 1)
}

// PutBack makes the listed paths as they were before the operation.
type PutBack []string

func (c PutBack) Describe() Description {
	return Description{Action: "restore", Target: "these files as they were, and keep what they hold now", Edits: c}
}

func (c PutBack) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	return workspace.PutBack(ctx, asideName("rollback"))
}

// StopContainers stops the pods that outlive their kubelet, or only the containers of one name.
type StopContainers struct{ Named string }

func (c StopContainers) Describe() Description {
	if c.Named != "" {
		return Description{Action: "restart", Target: "any container named " + c.Named}
	}
	return Description{Action: "stop", Target: "the containers of every pod but GlusterFS's"}
}

func (c StopContainers) Apply(ctx context.Context, env *Env) error {
	return env.run(ctx, env.Host.RunsOn().Runtime.Stop(c.Named), 2)
}

// Units applies a verb to each of the named units that exists on the host.
type Units struct {
	Verb  string
	Names []string
}

func (c Units) Describe() Description {
	return Description{Action: c.Verb, Target: "these units, where they exist", Edits: c.Names}
}

func (c Units) Apply(ctx context.Context, env *Env) error {
	for _, name := range c.Names {
		if unit := env.Host.Units[name]; unit.Loaded() || unit.Running() {
			if err := (Unit{Verb: c.Verb, Name: name}).Apply(ctx, env); err != nil {
				return err
			}
		}
	}
	return nil
}
