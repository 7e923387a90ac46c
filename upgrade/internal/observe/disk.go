package observe

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

var (
	// attachedSources belong to one node whatever their access modes claim, and sharedSources never do.
	attachedSources = []string{"gcePersistentDisk", "awsElasticBlockStore", "azureDisk", "cinder", "vsphereVolume", "photonPersistentDisk", "rbd", "iscsi", "fc"}
	sharedSources   = []string{"nfs", "glusterfs", "cephfs", "azureFile", "quobyte", "hostPath", "local"}

	claims = kube.ResourceOf("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
)

// volumeFields is a pod's volume, or a PersistentVolume's spec: one of its keys says what it is.
type volumeFields map[string]json.RawMessage

func (v volumeFields) source(among []string) string {
	if i := slices.IndexFunc(among, func(key string) bool { return v[key] != nil }); i >= 0 {
		return among[i]
	}
	return ""
}

func (v volumeFields) exclusiveSource() string {
	var modes []string
	_ = json.Unmarshal(v["accessModes"], &modes) // a pod's own volume has none
	if source := v.source(attachedSources); source != "" || !slices.Equal(modes, []string{"ReadWriteOnce"}) || v.source(sharedSources) != "" {
		return source
	}
	return "ReadWriteOnce"
}

func findRegistryDisk(ctx context.Context, client *kube.Client, api *facts.API) error {
	config, err := kube.Find[struct {
		Spec struct {
			Strategy struct {
				Type          string
				RollingParams struct{ MaxSurge intstr.IntOrString }
			}
			Template struct {
				Spec struct{ Volumes []volumeFields }
			}
		}
	}](ctx, client, kube.DeploymentConfigs.Ref("default", "docker-registry").Path())
	if config == nil {
		return err
	}
	for _, volume := range config.Spec.Template.Spec.Volumes {
		if volume, err = behindClaim(ctx, client, volume); err != nil {
			return err
		}
		if source, strategy := volume.exclusiveSource(), config.Spec.Strategy; source != "" {
			surge := strategy.RollingParams.MaxSurge.String()
			api.RegistryDisk = &facts.Disk{Source: source, Surges: strategy.Type == "Rolling" && surge != "0" && surge != "0%"}
		}
	}
	return nil
}

// behindClaim follows a claim to its volume. Any other volume, and a claim that is not bound, is returned as it is.
func behindClaim(ctx context.Context, client *kube.Client, volume volumeFields) (volumeFields, error) {
	var named struct{ ClaimName string }
	_ = json.Unmarshal(volume["persistentVolumeClaim"], &named)
	if named.ClaimName == "" {
		return volume, nil
	}
	claim, err := kube.Find[struct{ Spec struct{ VolumeName string } }](ctx, client, claims.Ref("default", named.ClaimName).Path())
	if claim == nil || claim.Spec.VolumeName == "" {
		return volume, err
	}
	bound, err := kube.Find[struct{ Spec volumeFields }](ctx, client, kube.PersistentVolumes.Ref("", claim.Spec.VolumeName).Path())
	if bound == nil {
		return volume, err
	}
	return bound.Spec, nil
}
