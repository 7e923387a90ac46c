package change

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

const triggersAnnotation = "image.openshift.io/triggers"

// SetDaemonImage gives a DaemonSet another image. openshift-ansible's DaemonSets follow an image stream's tag,
// which would put the old image back, so that tag is changed too.
type SetDaemonImage struct {
	Ref   kube.Ref
	Image string
}

func (c SetDaemonImage) Describe() Description {
	edit := "set the image, and any image stream tag that it follows, to " + c.Image
	return Description{Action: "update", Target: c.Ref.String(), Edits: []string{edit}}
}

func (c SetDaemonImage) Apply(ctx context.Context, env *Env) error {
	api := env.Observer.API
	return env.Await(ctx, func(ctx context.Context) error {
		var set kube.DaemonSet
		if err := api.Get(ctx, c.Ref.Path(), &set); err != nil {
			return err
		}
		if err := c.retag(ctx, api, set); err != nil || set.Spec.Template.Spec.Image() == c.Image {
			return err
		}
		err := api.Patch(ctx, c.Ref.Path(), []kube.PatchOp{{Op: "replace", Path: "/spec/template/spec/containers/0/image", Value: c.Image}})
		// Fail this round even after a good patch, so that the next confirms that no trigger has undone it.
		return cmp.Or(err, fmt.Errorf("%s does not keep the image %s", c.Ref, c.Image))
	})
}

func (c SetDaemonImage) retag(ctx context.Context, api *kube.Client, set kube.DaemonSet) error {
	var triggers []struct {
		From struct{ Kind, Name, Namespace string }
	}
	_ = json.Unmarshal([]byte(set.Metadata.Annotations[triggersAnnotation]), &triggers) // OpenShift ignores what it cannot read, too
	for _, trigger := range triggers {
		name, tag, _ := strings.Cut(trigger.From.Name, ":")
		path := kube.ImageStreams.Ref(cmp.Or(trigger.From.Namespace, c.Ref.Namespace), name).Path()
		stream, err := kube.Find[kube.ImageStream](ctx, api, path)
		if err != nil {
			return err
		} else if stream == nil {
			continue
		}
		i := slices.IndexFunc(stream.Spec.Tags, func(t kube.StreamTag) bool { return t.Name == tag })
		if i < 0 || stream.Spec.Tags[i].From.Name == c.Image {
			continue
		}
		at := fmt.Sprint("/spec/tags/", i)
		from := map[string]string{"kind": "DockerImage", "name": c.Image}
		ops := []kube.PatchOp{{Op: "test", Path: at + "/name", Value: tag}, {Op: "add", Path: at + "/from", Value: from}}
		if err := api.Patch(ctx, path, ops); err != nil {
			return err
		}
	}
	return nil
}

// ProveNode waits until a node that was restarted works, on the configuration that it had.
type ProveNode struct{}

func (ProveNode) Describe() Description {
	return waitFor("until the node's new pods run, and one kubelet has kept it Ready for three heartbeats")
}

func (ProveNode) Apply(ctx context.Context, env *Env) error {
	follows := env.Host.ConfigMapName()
	p := env.onConfig(follows, env.Cluster.API.ConfigMaps[follows].Data)
	err := env.Await(ctx, func(ctx context.Context) error {
		pods, err := env.nodePods(ctx)
		i := slices.IndexFunc(pods, env.outdated)
		if i < 0 {
			return err
		}
		// Only a working kubelet can end the old pods, so report the node's own fault first.
		return cmp.Or(p.works(ctx), fmt.Errorf("pod %s still runs %s", pods[i].Metadata.ID(), pods[i].Spec.Image()))
	})
	if err == nil {
		p.seen = nil
		err = p.await(ctx)
	}
	return env.withNodeLogs(ctx, err)
}

// AwaitMasterBuild waits until the host's API and controllers work, in pods of the images that its manifests name.
type AwaitMasterBuild struct {
	// Version is what the API has to answer as, unless it is empty.
	Version string
}

func (AwaitMasterBuild) Describe() Description {
	return waitFor("until this master's API and controllers run their new image, and are healthy")
}

func (c AwaitMasterBuild) Apply(ctx context.Context, env *Env) error {
	err := env.Await(ctx, func(ctx context.Context) error {
		version, err := observe.ProbeMaster(ctx, env.masterClient(env.Host.Name))
		if err != nil {
			return err
		}
		pods, err := kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In("kube-system"), kube.OnNode(env.nodeName()))
		if err != nil {
			return err
		}
		onNode := kube.NewPlacement(nil, pods).PodsOn(env.nodeName())
		for _, manifest := range facts.MasterManifests {
			wanted := env.Cluster.ManifestImage(env.Host, manifest).Wanted
			if err := facts.StaticPodRuns(onNode, manifest, wanted); err != nil {
				return err
			}
		}
		if c.Version != "" && release.PlainVersion(version) != c.Version {
			return fmt.Errorf("the API answers as %s, not as %s", version, c.Version)
		}
		return nil
	})
	if err != nil {
		return env.withPodLogs(ctx, err, staticPod("api"), staticPod("controllers"))
	}
	return AwaitMasterPods{Release: env.Cluster.Release}.Apply(ctx, env)
}
