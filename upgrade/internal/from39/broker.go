package from39

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// The claim of the broker's etcd stays: a rollback brings back everything else from the snapshot.
var ansibleBroker = steps.Step{Name: "ansible-broker", Title: "Migrate and update the Ansible service broker, where it is deployed", ReadsAPI: true,
	Changes: func(in steps.Input) (changes []change.Change, err error) {
		parts, data := partsOf(in, settings.AnsibleBroker), in.API.Broker
		if len(parts) == 0 {
			return nil, nil
		}
		broker, patch := parts[0], newPartPatch(parts[0])
		replicas, stopped := broker.Replicas()
		if data.InEtcd() {
			if changes, err = migrateBroker(in, broker); err != nil {
				return nil, err
			}
		}
		if stopped || data.InEtcd() {
			patch.set("/spec/replicas", replicas, "start it again")
			patch.Ops = append(patch.Ops, kube.PatchOp{Op: "remove", Path: "/metadata/annotations/" + strings.ReplaceAll(facts.StoppedAnnotation, "/", "~1")})
		}
		if len(patch.Edits) > 0 {
			changes = append(changes, patch.PatchObject)
		} else if !in.InTurn {
			return nil, nil
		}
		changes = append(changes, steps.RollOutBroker(broker)...)
		if etcd := facts.BrokerEtcd; data.Etcd != nil {
			changes = append(changes, change.DeleteObject{Ref: services.Ref(etcd.Namespace, etcd.Name)}, change.DeleteObject{Ref: etcd})
		}
		return changes, nil
	},
}

func migrateBroker(in steps.Input, broker target.CatalogPart) ([]change.Change, error) {
	_, definitions, err := templates.CatalogAdditions()
	if err != nil {
		return nil, err
	}
	config, err := in.API.Broker.Document()
	if err != nil {
		return nil, err
	}
	timeout := in.Settings.AddOns.Catalog.MigrationTimeout
	job, err := migrationJob(broker, config, int(timeout.Seconds()))
	if err = errors.Join(err, config.Set(yamledit.At("dao.type"), "crd")); err != nil {
		return nil, err
	}
	text, err := config.Bytes()
	if err != nil {
		return nil, err
	}
	patch, err := json.Marshal(map[string]map[string]string{
		"metadata": {"resourceVersion": in.API.Broker.Config.Metadata.ResourceVersion}, "data": {facts.BrokerConfigKey: string(text)},
	})
	return append(create(definitions),
		change.GrantRule{Role: "asb-auth", Rule: change.Rule{
			APIGroups: []string{"automationbroker.io"}, Resources: []string{"bundles", "bundlebindings", "bundleinstances"}, Verbs: []string{"*"},
		}},
		change.MigrateBroker{Job: job, Timeout: timeout},
		change.MergeObject{Ref: facts.BrokerConfig, Patch: patch, Edits: []string{"set dao.type to crd"}},
	), err
}

// migrationJob runs in a pod like the broker's own, so that it has its account, mounts, proxy and nodes.
func migrationJob(broker target.CatalogPart, config *yamledit.Document, seconds int) (json.RawMessage, error) {
	var pod map[string]any
	var own struct {
		Containers []struct{ Env, VolumeMounts json.RawMessage }
	}
	if err := errors.Join(json.Unmarshal(broker.PodSpec, &pod), json.Unmarshal(broker.PodSpec, &own)); err != nil {
		return nil, err
	}
	dao := func(key string) string { return config.Text(yamledit.At("dao.etcd_" + key)) }
	pod["restartPolicy"], pod["containers"] = "Never", []map[string]any{{
		"name": "asb", "image": broker.Target, "imagePullPolicy": "IfNotPresent", "env": own.Containers[0].Env, "volumeMounts": own.Containers[0].VolumeMounts,
		"command": []string{"/usr/bin/migration"},
		"args": []string{
			"-host=" + dao("host"), "-ca-file=" + dao("ca_file"), "-client-cert=" + dao("client_cert"), "-client-key=" + dao("client_key"), "-namespace=" + broker.Ref.Namespace,
		},
	}}
	return json.Marshal(map[string]any{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": map[string]string{"name": change.MigrationJob.Name, "namespace": change.MigrationJob.Namespace},
		"spec": map[string]any{"backoffLimit": 3, "activeDeadlineSeconds": seconds, "template": map[string]any{"spec": pod}},
	})
}
