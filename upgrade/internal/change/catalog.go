package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// Rule is one rule of a role.
type Rule struct {
	APIGroups       []string `json:"apiGroups,omitempty"`
	Resources       []string `json:"resources,omitempty"`
	Verbs           []string `json:"verbs"`
	ResourceNames   []string `json:"resourceNames,omitempty"`
	NonResourceURLs []string `json:"nonResourceURLs,omitempty"`
}

// GrantRule adds a rule to a ClusterRole that lacks it, and keeps the others.
type GrantRule struct {
	Role string
	Rule Rule
}

func (c GrantRule) ref() kube.Ref {
	return kube.ResourceOf("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles").Ref("", c.Role)
}

func (c GrantRule) Describe() Description {
	edit := "allow " + strings.Join(c.Rule.Verbs, ", ") + " on " + strings.Join(slices.Concat(c.Rule.Resources, c.Rule.NonResourceURLs), ", ")
	return Description{Action: "update", Target: c.ref().String(), Edits: []string{edit}}
}

func (c GrantRule) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		var role struct{ Rules []Rule }
		if err := api.Get(ctx, c.ref().Path(), &role); err != nil {
			return err
		}
		if slices.ContainsFunc(role.Rules, func(r Rule) bool { return fmt.Sprint(r) == fmt.Sprint(c.Rule) }) {
			return nil
		}
		return api.Patch(ctx, c.ref().Path(), []kube.PatchOp{{Op: "add", Path: "/rules/-", Value: c.Rule}})
	})
}

// RepointBroker has the catalog ask the Ansible broker at another path. An address that ends otherwise is the operator's, and stays.
type RepointBroker struct{ From, To string }

var brokerRegistration = kube.ResourceOf("servicecatalog.k8s.io/v1beta1", "ClusterServiceBroker", "clusterservicebrokers").Ref("", "ansible-service-broker")

func (c RepointBroker) Describe() Description {
	return Description{Action: "update", Target: brokerRegistration.String(), Edits: []string{"end the address in " + c.To}}
}

func (c RepointBroker) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		broker, err := kube.Find[struct{ Spec struct{ URL string } }](ctx, api, brokerRegistration.Path())
		if broker == nil {
			return err
		}
		server, found := strings.CutSuffix(strings.TrimSuffix(broker.Spec.URL, "/"), c.From)
		if !found {
			return nil
		}
		return api.Merge(ctx, brokerRegistration.Path(), map[string]map[string]string{"spec": {"url": server + c.To}})
	})
}

// DeleteObject deletes an object with what it owns, if it is there.
type DeleteObject struct{ Ref kube.Ref }

func (c DeleteObject) Describe() Description {
	return Description{Action: "delete", Target: c.Ref.String()}
}

func (c DeleteObject) Apply(ctx context.Context, env *Env) error {
	return env.request(ctx, func(ctx context.Context, api *kube.Client) error {
		return api.Delete(ctx, c.Ref.Path(), kube.DeleteOptions{PropagationPolicy: "Background"})
	})
}

// AwaitDaemonSet waits until all of its pods are new and available, and until an API that they serve answers.
type AwaitDaemonSet struct {
	Ref kube.Ref
	// API is a path, or empty.
	API string
}

func (c AwaitDaemonSet) Describe() Description {
	return waitFor("until " + c.Ref.String() + " has rolled out")
}

func (c AwaitDaemonSet) Apply(ctx context.Context, env *Env) error {
	return env.Await(ctx, func(ctx context.Context) error {
		err := env.deployed(ctx, c.Ref, (*facts.Deployed).RolledOut)
		if err == nil && c.API != "" {
			_, err = env.Observer.API.GetRaw(ctx, c.API)
		}
		return err
	})
}

// deployed reads a workload and tests it. A failure includes the state of one of its pods that is not ready.
func (e *Env) deployed(ctx context.Context, ref kube.Ref, test func(*facts.Deployed) error) error {
	live, err := observe.ReadDeployed(ctx, e.Observer.API, ref)
	if err != nil {
		return err
	} else if live == nil {
		return poll.Permanent(fmt.Errorf("%s is gone", ref))
	}
	if err = test(live); err != nil {
		pods, _ := kube.List[kube.Pod](ctx, e.Observer.API, kube.Pods.In(ref.Namespace), nil) // they only explain
		for i := range pods {
			pod := &pods[i]
			if !pod.Ready() && (pod.BelongsTo(ref) || pod.Metadata.Labels["deploymentconfig"] == ref.Name) {
				return fmt.Errorf("%w: %w", err, facts.UnreadyPod{Pod: pod})
			}
		}
	}
	return err
}

// MigrationJob is the Job that moves the Ansible broker's data.
var MigrationJob = kube.ResourceOf("batch/v1", "Job", "jobs").Ref(facts.AnsibleBroker.Namespace, "asb-etcd-migration")

// MigrateBroker stops the Ansible broker, and has a Job copy its data from its etcd into custom resources.
// If the Job fails, the broker starts again as it was.
type MigrateBroker struct {
	// Job has the broker's variables, which may hold a proxy's password.
	Job     json.RawMessage
	Timeout time.Duration
}

func (MigrateBroker) Describe() Description {
	target := "the broker's data from its etcd to custom resources, with " + MigrationJob.String() + ", while the broker is stopped"
	return Description{Action: "migrate", Target: target}
}

func (c MigrateBroker) Apply(ctx context.Context, env *Env) error {
	var replicas int
	var stopped bool
	err := env.Await(ctx, func(ctx context.Context) error {
		return env.deployed(ctx, facts.AnsibleBroker, func(broker *facts.Deployed) error {
			replicas, stopped = broker.Replicas()
			return nil
		})
	})
	if err == nil && !stopped {
		err = c.stop(ctx, env, replicas)
	}
	if err == nil {
		err = env.Await(ctx, func(ctx context.Context) error { return c.brokerGone(ctx, env) })
	}
	if err == nil {
		err = CreateObject{Ref: MigrationJob, JSON: c.Job}.Apply(ctx, env)
	}
	if err != nil {
		return err
	}
	failed := false
	err = env.await(ctx, c.Timeout+env.WaitTimeout, func(ctx context.Context) error {
		var job struct {
			Status struct{ Conditions kube.Conditions }
		}
		if err := env.Observer.API.Get(ctx, MigrationJob.Path(), &job); err != nil || job.Status.Conditions.True("Complete") {
			return err
		}
		failed = job.Status.Conditions.True("Failed")
		if failed {
			return poll.Permanent(fmt.Errorf("%s failed: %s; the broker goes on as it was. See why with: oc logs -n %s job/%s",
				MigrationJob, job.Status.Conditions.Get("Failed").Message, MigrationJob.Namespace, MigrationJob.Name))
		}
		return fmt.Errorf("%s has not finished", MigrationJob)
	})
	if failed {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}},"spec":{"replicas":%d}}`, facts.StoppedAnnotation, replicas)
		err = errors.Join(err, MergeObject{Ref: facts.AnsibleBroker, Patch: patch}.Apply(ctx, env))
	}
	return err
}

// stop first removes an earlier Job, whose copy is outdated now that the broker has run again. So a Job
// that is found beside a stopped broker can be trusted.
func (MigrateBroker) stop(ctx context.Context, env *Env, replicas int) error {
	if err := env.Await(ctx, func(ctx context.Context) error {
		return env.deployed(ctx, facts.BrokerEtcd, (*facts.Deployed).Available)
	}); err != nil {
		return err
	}
	if err := (DeleteObject{MigrationJob}).Apply(ctx, env); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}},"spec":{"replicas":0}}`, facts.StoppedAnnotation, replicas)
	return MergeObject{Ref: facts.AnsibleBroker, Patch: patch}.Apply(ctx, env)
}

func (MigrateBroker) brokerGone(ctx context.Context, env *Env) error {
	broker := facts.AnsibleBroker
	pods, err := kube.List[kube.Pod](ctx, env.Observer.API, kube.Pods.In(broker.Namespace), kube.Labelled("deploymentconfig="+broker.Name))
	if i := slices.IndexFunc(pods, func(pod kube.Pod) bool { return !pod.Finished() }); i >= 0 {
		return fmt.Errorf("pod %s has not stopped", pods[i].Metadata.ID())
	}
	return err
}
