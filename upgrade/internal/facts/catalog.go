package facts

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

const (
	BrokerNamespace = "openshift-ansible-service-broker"
	// BrokerConfigKey is the broker's file in its ConfigMap.
	BrokerConfigKey = "broker-config"
	// StoppedAnnotation holds the replicas that the Ansible broker had, while okdup has it stopped.
	StoppedAnnotation = "okdup/replicas"
)

// The objects of the service catalog and its brokers.
var (
	CatalogAPI         = kube.DaemonSets.Ref("kube-service-catalog", "apiserver")
	CatalogControllers = kube.DaemonSets.Ref("kube-service-catalog", "controller-manager")
	TemplateBroker     = kube.DaemonSets.Ref("openshift-template-service-broker", "apiserver")
	AnsibleBroker      = kube.DeploymentConfigs.Ref(BrokerNamespace, "asb")
	BrokerEtcd         = kube.DeploymentConfigs.Ref(BrokerNamespace, "asb-etcd")
	BrokerConfig       = kube.ConfigMaps.Ref(BrokerNamespace, "broker-config")
)

// Deployed is a DaemonSet or DeploymentConfig, with what kube.Workload leaves out.
type Deployed struct {
	kube.Workload
	// PodSpec is the complete spec of the pod template.
	PodSpec json.RawMessage
	// Container is the pod's first container.
	Container struct {
		Args                          []string
		Ports                         []struct{ ContainerPort int }
		ReadinessProbe, LivenessProbe *struct{}
	}
	// Secrets has the Secret's name for each volume, or an empty string for a volume of another kind.
	Secrets  []string
	OnDelete bool

	daemons *daemonStatus
}

type daemonStatus struct {
	ObservedGeneration                                              int64
	DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int
}

// ParseDeployed returns nil for an object without a container.
func ParseDeployed(ref kube.Ref, raw []byte) (*Deployed, error) {
	var object struct {
		Spec struct {
			UpdateStrategy struct{ Type string }
			Template       struct{ Spec json.RawMessage }
		}
		Status daemonStatus
	}
	var pod struct {
		Containers []json.RawMessage
		Volumes    []struct{ Secret struct{ SecretName string } }
	}
	d := &Deployed{}
	if err := errors.Join(json.Unmarshal(raw, &d.Workload), json.Unmarshal(raw, &object)); err != nil || d.Image() == "" {
		return nil, err
	}
	if err := json.Unmarshal(object.Spec.Template.Spec, &pod); err != nil {
		return nil, err
	}
	d.PodSpec = object.Spec.Template.Spec
	d.OnDelete = object.Spec.UpdateStrategy.Type == "OnDelete"
	for _, volume := range pod.Volumes {
		d.Secrets = append(d.Secrets, volume.Secret.SecretName)
	}
	if ref.Resource == kube.DaemonSets {
		d.daemons = &object.Status
	}
	return d, json.Unmarshal(pod.Containers[0], &d.Container)
}

// Available returns nil if it has all its pods, of whatever image.
func (d *Deployed) Available() error {
	available, wanted := d.Status.AvailableReplicas, d.Spec.Replicas
	if d.daemons != nil {
		available, wanted = d.daemons.NumberAvailable, d.daemons.DesiredNumberScheduled
	}
	if available < wanted {
		return fmt.Errorf("%s has %d of %d pods available", d.Metadata.ID(), available, wanted)
	}
	return nil
}

// RolledOut returns nil once every pod is new and available.
func (d *Deployed) RolledOut() error {
	if d.daemons == nil {
		return d.Workload.RolledOut()
	}
	status := d.daemons
	if status.ObservedGeneration < d.Metadata.Generation || status.UpdatedNumberScheduled < status.DesiredNumberScheduled {
		return fmt.Errorf("%s still has old pods", d.Metadata.ID())
	}
	return d.Available()
}

// Replicas is a DeploymentConfig's replica count. If okdup has scaled it to zero, it is the count from before.
func (d *Deployed) Replicas() (replicas int, stopped bool) {
	if had, err := strconv.Atoi(d.Metadata.Annotations[StoppedAnnotation]); err == nil {
		return had, true
	}
	return d.Spec.Replicas, false
}

// BrokerData is where the Ansible broker keeps its instances and bindings.
type BrokerData struct {
	Config *kube.ConfigMap
	// Etcd is nil once it is gone. Bound says whether it ever got its volume.
	Etcd  *Deployed
	Bound bool
}

// Document parses the broker's configuration. Each call returns a new copy, which the caller may edit.
func (b BrokerData) Document() (*yamledit.Document, error) {
	if b.Config == nil {
		return nil, errors.New("there is none")
	}
	return yamledit.Parse([]byte(b.Config.Data[BrokerConfigKey]))
}

// InEtcd reports whether the data is still where 3.9 keeps it.
func (b BrokerData) InEtcd() bool {
	config, err := b.Document()
	return err == nil && config.Text(yamledit.At("dao.type")) != "crd"
}

// Obstacle says why the data cannot be migrated out of etcd. It is empty if it can be, or need not be.
func (b BrokerData) Obstacle() string {
	config, err := b.Document()
	switch {
	case err != nil:
		// The parser's message could quote a registry's password.
		return "its ConfigMap broker-config is missing or is not YAML"
	case !b.InEtcd():
	case b.Etcd == nil || b.Etcd.Spec.Replicas == 0 || !strings.HasPrefix(config.Text(yamledit.At("dao.etcd_host")), BrokerEtcd.Name):
		return "its data is not in a running asb-etcd, from where it could be migrated"
	case !b.Bound:
		return "its etcd has no volume, so it cannot have run"
	}
	return ""
}
