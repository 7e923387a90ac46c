package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/okdup/okdup/internal/kube"
)

func (s suite) evictions() {
	ctx, ns := s.Context(), s.namespace("evictions")
	s.must(s.create(kube.Deployments.In(ns), `{metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`))
	pods := s.readyPods(ns, "app=web", 2)
	if owner := pods[0].Controller(); owner.Kind != "ReplicaSet" {
		s.Errorf("the pod's controller is %+v", owner)
	}
	budget := func(name, labels string, minimum, allowed int) {
		s.Helper()
		s.must(s.create(kube.DisruptionBudgets.In(ns), fmt.Sprintf("{metadata: {name: %s}, spec: {minAvailable: %d, selector: {matchLabels: {%s}}}}", name, minimum, labels)))
		s.eventually(func(ctx context.Context) error {
			got, err := kube.Find[kube.DisruptionBudget](ctx, s.api, kube.DisruptionBudgets.Ref(ns, name).Path())
			if err == nil && (got.Status.DesiredHealthy != minimum || got.Status.DisruptionsAllowed != allowed) {
				err = fmt.Errorf("budget %s has %+v", name, got.Status)
			}
			return err
		})
	}
	label := func(pod kube.Pod, labels string) {
		s.Helper()
		s.must(s.api.Merge(ctx, kube.Pods.Ref(ns, pod.Metadata.Name).Path(), parse("metadata: {labels: {"+labels+"}}")))
	}

	label(pods[0], "one: 'y'")
	budget("spent", "one: 'y'", 1, 0)
	s.refused(http.StatusTooManyRequests, "a spent budget", s.api.Evict(ctx, &pods[0]))
	budget("roomy", "app: web", 1, 1)
	s.refused(http.StatusInternalServerError, "two budgets", s.api.Evict(ctx, &pods[0]))

	eviction := func(version, name string) error {
		return s.create(kube.Pods.Ref(ns, name).Path()+"/eviction", "{apiVersion: "+version+", kind: Eviction, metadata: {name: "+name+", namespace: "+ns+"}}")
	}
	s.refused(http.StatusBadRequest, "an eviction in policy/v1", eviction("policy/v1", pods[1].Metadata.Name))
	s.refused(http.StatusNotFound, "evicting nothing", eviction("policy/v1beta1", "absent"))
	s.must(s.api.Evict(ctx, &pods[1]))
	s.eventually(func(ctx context.Context) error {
		if gone, err := kube.Find[kube.Pod](ctx, s.api, kube.Pods.Ref(ns, pods[1].Metadata.Name).Path()); gone != nil || err != nil {
			return errors.Join(errors.New("the evicted pod is still there"), err)
		}
		return nil
	})
	s.readyPods(ns, "app=web", 2)

	// No kubelet finishes the deletion of these, so their grace period shows.
	for _, name := range []string{"graceful", "abrupt"} {
		s.must(s.create(kube.Pods.In(ns), "{metadata: {name: "+name+"}, spec: {nodeName: silent, containers: [{name: a, image: a}]}}"))
	}
	path := kube.Pods.Ref(ns, "graceful").Path()
	graceful, err := kube.Find[kube.Pod](ctx, s.api, path)
	s.must(err)
	successor := *graceful
	successor.Metadata.UID = "of-an-earlier-pod"
	if s.must(s.api.Evict(ctx, &successor)); s.get(path).Terminating() {
		s.Error("an eviction for another UID took the pod")
	}
	if s.must(s.api.Evict(ctx, graceful)); s.get(path).Int("metadata", "deletionGracePeriodSeconds") != 30 {
		s.Errorf("the evicted pod has %s", s.get(path).Map("metadata").JSON())
	}
	s.must(eviction("policy/v1beta1", "abrupt"))
	s.refused(http.StatusNotFound, "a pod evicted with no deleteOptions", s.api.Get(ctx, kube.Pods.Ref(ns, "abrupt").Path(), new(any)))
}

func (s suite) daemonSets() {
	ctx, ns := s.Context(), s.namespace("daemons")
	path := kube.DaemonSets.Ref(ns, "agent").Path()
	s.must(errors.Join(s.api.SetNodeLabel(ctx, Host, "hold", new("")), s.api.SetUnschedulable(ctx, Host, true)))
	s.exits(0, oc("adm", "policy", "add-scc-to-user", "privileged", "-z", "default", "-n", ns))
	s.must(s.create(kube.DaemonSets.In(ns), `{metadata: {name: agent}, spec: {updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: agent}},
		template: {metadata: {labels: {app: agent}}, spec: {hostNetwork: true, containers: [{name: agent, image: agent, securityContext: {privileged: true}}],
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: hold, operator: DoesNotExist}]}]}}}}}}}`))
	s.eventually(func(context.Context) error {
		if status := s.get(path).Map("status"); status.Int("observedGeneration") != 1 || status.Int("desiredNumberScheduled") != 0 {
			return fmt.Errorf("held off its node, the DaemonSet has %s", status.JSON())
		}
		return nil
	})

	// A cordon does not keep a DaemonSet's pod away.
	s.must(s.api.SetNodeLabel(ctx, Host, "hold", nil))
	pod := s.get(kube.Pods.Ref(ns, s.readyPods(ns, "app=agent", 1)[0].Metadata.Name).Path())
	ownerVersion := "apps/v1"
	if strings.HasPrefix(s.get("/version").Str("gitVersion"), "v1.9.") {
		ownerVersion = "extensions/v1beta1"
	}
	if owner := pod.List("metadata", "ownerReferences")[0]; owner.Str("apiVersion") != ownerVersion || pod.Annotation("openshift.io/scc") != "privileged" {
		s.Errorf("the pod has %s", pod.Map("metadata").JSON())
	}
	s.refused(http.StatusUnprocessableEntity, "a new selector", s.api.Merge(ctx, path, parse("spec: {selector: {matchLabels: {app: other}}}")))

	// The affinity is "ignored during execution", but not by this controller.
	s.must(errors.Join(s.api.SetNodeLabel(ctx, Host, "hold", new("")), s.api.SetUnschedulable(ctx, Host, false)))
	s.readyPods(ns, "app=agent", 0)
}
