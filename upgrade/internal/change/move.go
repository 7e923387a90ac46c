package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// MoveNode has the host's node follow another ConfigMap, and waits until it works on that. If it does
// not, the node gets back what it had, over SSH: a dead kubelet cannot run the sync pod.
type MoveNode struct {
	To   string
	Data map[string]string
	// Group is what the plan shows, since To is the group's own name once its ConfigMap is written.
	Group  string
	From   facts.NodeFiles
	Impact nodegroup.Impact
	// Abandoned has the labels of an interrupted move, which go back to what they were.
	Abandoned map[string]string
	// NetworkPod names the pod that is replaced if the Impact concerns the network.
	NetworkPod string
	// Renames is true if only the name changes.
	Renames bool
}

// Rejected is the failure of a node on a new configuration.
type Rejected struct{ error }

func (e Rejected) Unwrap() error { return e.error }

func (c MoveNode) Describe() Description {
	if c.Renames {
		return Description{Action: "switch", Target: "the node back to the ConfigMap " + c.To}
	}
	description := Description{Action: "move", Target: "the node to the configuration of " + c.Group + ", or back if it fails on that"}
	content, _ := json.Marshal(c.Data) // a map of strings
	description.Edits = []string{Digest(content)}
	for _, key := range slices.Sorted(maps.Keys(c.Impact.Dropped)) {
		description.Edits = append(description.Edits, "remove the label "+key)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Abandoned)) {
		description.Edits = append(description.Edits, "take back the label "+key)
	}
	before := facts.NeedsOf(c.From.Files[nodegroup.NodeConfigKey])
	after := facts.NeedsOf(c.Data[nodegroup.NodeConfigKey])
	if before.CPUPolicy != after.CPUPolicy && after.CPUPolicy != "" {
		description.Edits = append(description.Edits, "remove the old policy's "+after.CPUStateFile)
	}
	if c.Impact.Network {
		description.Edits = append(description.Edits, "replace the node's "+c.NetworkPod+" pod")
	}
	return description
}

func (c MoveNode) Apply(ctx context.Context, env *Env) error {
	c.noteLabels(env)
	proof := env.onConfig(c.To, c.Data)
	if err := proof.noteOldSync(ctx); err != nil {
		return err
	}
	proof.cpu = c.cpuManager(env.Host, c.Data)
	// okdup's sync pod restarts nothing for a new name, so its checksum is all that there is to see.
	if c.Renames && !env.Cluster.API.SyncRestartsKubelet() && env.Host.Runs(kube.ConfigMap{Data: c.Data}) {
		proof.heartbeats = 0
	}
	if err := c.begin(ctx, env); err != nil {
		return err
	}
	err := proof.await(ctx)
	if err == nil && c.Impact.Network {
		err = proof.replaceNetworkPod(ctx)
	}
	if errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return Rejected{errors.Join(env.withNodeLogs(ctx, err), c.undo(ctx, env))}
	}
	return c.settle(ctx, env)
}

// noteLabels keeps the Node's present values of the labels that the new configuration sets.
func (c *MoveNode) noteLabels(env *Env) {
	if node := env.Cluster.NodeOf(env.Host); node != nil && !env.Host.Moving() {
		c.From.Labels = maps.Clone(node.Metadata.Labels)
		maps.DeleteFunc(c.From.Labels, func(key, _ string) bool {
			_, added := c.Impact.Added[key]
			return !added
		})
	}
}

func (c MoveNode) settle(ctx context.Context, env *Env) error {
	if err := env.unlabel(ctx, c.Abandoned, c.From.Labels); err != nil {
		return err
	}
	if err := env.unlabel(ctx, c.Impact.Dropped, nil); err != nil {
		return err
	}
	return RemoveFiles{facts.PreviousConfig}.Apply(ctx, env)
}

// cpuManager returns the CPU manager's settings in files, if the node may hold a state file of another policy. Otherwise it is empty.
func (c MoveNode) cpuManager(h *facts.Host, files map[string]string) nodegroup.HostNeeds {
	before := facts.NeedsOf(c.From.Files[nodegroup.NodeConfigKey])
	after := facts.NeedsOf(c.Data[nodegroup.NodeConfigKey])
	// A move that was cut short may have been to a third configuration.
	if before.CPUPolicy == after.CPUPolicy && !h.Moving() {
		return nodegroup.HostNeeds{}
	}
	return facts.NeedsOf(files[nodegroup.NodeConfigKey])
}

func (c MoveNode) begin(ctx context.Context, env *Env) error {
	if !env.Host.Moving() {
		previous, err := json.Marshal(c.From)
		if err != nil {
			return err
		}
		if err := (WriteFile{Path: facts.PreviousConfig, Content: previous, Mode: 0o600}).Apply(ctx, env); err != nil {
			return err
		}
	}
	// The sync pod sets the checksum at the end of each pass. Remove it, so that its return proves a new pass.
	if err := env.forgetChecksum(ctx); err != nil {
		return err
	}
	return env.followConfigMap(ctx, c.To)
}

func (e *Env) followConfigMap(ctx context.Context, configMap string) error {
	if e.Host.ConfigMapName() == configMap {
		return nil
	}
	file := facts.Sysconfig(e.Host.NodeUnit())
	settings := envfile.Parse(e.Host.Files[file].Content)
	settings.Set("BOOTSTRAP_CONFIG_NAME", configMap)
	return WriteFile{Path: file, Content: settings.Bytes(), Mode: 0o644}.Apply(ctx, e)
}

// undo returns ErrBackInService if the node works again.
func (c MoveNode) undo(ctx context.Context, env *Env) error {
	env.Emit(diag.Notice, "the node does not work on the new configuration, and gets its old one back")
	if err := c.restore(ctx, env); err != nil {
		return fmt.Errorf("the node did not recover either; its old files are in %s: %w", facts.PreviousConfig, err)
	}
	return env.giveBack(ctx)
}

func (c MoveNode) restore(ctx context.Context, shared *Env) error {
	env := *shared
	env.Host = env.Observer.Host(ctx, env.Host.Host)
	if env.Host.Err != nil {
		return env.Host.Err
	}
	// Switch the ConfigMap first, or the sync pod could put the bad file back.
	if err := env.followConfigMap(ctx, c.From.Follows); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Data)) {
		file := path.Join(facts.NodeDir, name)
		var err error
		if old, had := c.From.Files[name]; had {
			err = env.overwrite(ctx, file, []byte(old))
		} else if file == facts.VolumeConfig {
			err = RemoveFiles{file}.Apply(ctx, &env)
		}
		if err != nil {
			return err
		}
	}
	// A unit that died often enough refuses to start until it is reset.
	for _, unit := range []Unit{{Verb: "reset-failed", Name: env.Host.NodeUnit()}, {Verb: "restart", Name: env.Host.NodeUnit(), Background: true}} {
		if err := unit.Apply(ctx, &env); err != nil {
			return err
		}
	}
	// The file is back already, so the sync pod is not waited for.
	proof := env.onConfig("", nil)
	proof.recovering = true
	proof.cpu = c.cpuManager(shared.Host, c.From.Files)
	err := proof.await(ctx)
	if err == nil && c.Impact.Network {
		err = proof.replaceNetworkPod(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(env.unlabel(ctx, c.Impact.Added, c.From.Labels), RemoveFiles{facts.PreviousConfig}.Apply(ctx, &env))
}

// overwrite replaces a file that the sync pod also writes. It tries again if the file changes between its read and its write.
func (e *Env) overwrite(ctx context.Context, file string, content []byte) error {
	const tries = 3
	workspace, err := e.workspace(ctx, e.Host.Name)
	if err != nil {
		return err
	}
	return e.retry(tries, func() (again bool, err error) {
		present, err := host.ReadFiles(ctx, workspace.Conn, []string{file})
		if err == nil {
			err = workspace.Write(ctx, file, present[file], content, 0o600)
		}
		return err != nil, err
	})
}

func (e *Env) giveBack(ctx context.Context) error {
	if e.Journal.Has(journal.Cordoned, "", e.nodeName()) {
		if err := (Uncordon{}).Apply(ctx, e); err != nil {
			return err
		}
	}
	return ErrBackInService
}

// unlabel removes labels, or gives them the value that they had before. It leaves one whose value somebody has changed.
func (e *Env) unlabel(ctx context.Context, labels, before map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		err := e.request(ctx, func(ctx context.Context, api *kube.Client) error {
			var node kube.Node
			if err := api.Get(ctx, kube.Nodes.Ref("", e.nodeName()).Path(), &node); err != nil {
				return err
			}
			if value, has := node.Metadata.Labels[key]; !has || value != labels[key] {
				return nil
			}
			if old, had := before[key]; had {
				return api.SetNodeLabel(ctx, e.nodeName(), key, &old)
			}
			return api.SetNodeLabel(ctx, e.nodeName(), key, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) forgetChecksum(ctx context.Context) error {
	return e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{facts.ChecksumAnnotation: nil}}}
		return api.Merge(ctx, kube.Nodes.Ref("", e.nodeName()).Path(), patch)
	})
}

// WriteGroup replaces a group's ConfigMap, provided that no node follows it any more.
type WriteGroup struct{ MergeObject }

func (c WriteGroup) Apply(ctx context.Context, env *Env) error {
	if followers := env.Cluster.Followers(c.Ref.Name); len(followers) > 0 {
		return fmt.Errorf("%s still follows %s, and would restart without a trial", followers[0].Name, c.Ref.Name)
	}
	return c.MergeObject.Apply(ctx, env)
}

// DeleteRendered deletes the ConfigMaps that okdup published and that no node follows.
type DeleteRendered struct{}

func (DeleteRendered) Describe() Description {
	return Description{Action: "delete", Target: "each rendered-* ConfigMap of okdup's that no node follows"}
}

func (DeleteRendered) Apply(ctx context.Context, env *Env) error {
	for _, name := range env.Cluster.UnusedRendered() {
		err := env.request(ctx, func(ctx context.Context, api *kube.Client) error {
			return api.Delete(ctx, kube.ConfigMaps.Ref(nodegroup.Namespace, name).Path(), kube.DeleteOptions{})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
