package observe

import (
	"context"
	"net/http"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// kindOfWorkload is needed because the items of a list do not name their kind.
type kindOfWorkload struct {
	kind  string
	items []kube.Workload
}

type cronJob struct {
	Metadata kube.Meta
	Spec     struct {
		JobTemplate struct {
			Spec struct{ Template kube.PodTemplate }
		}
	}
}

// readAhead takes the pods and the workloads that have been read already.
func readAhead(ctx context.Context, api *kube.Client, pods []kube.Pod, workloads ...kindOfWorkload) (*facts.Ahead, error) {
	ahead := &facts.Ahead{}
	var cronJobs []cronJob
	err := readAll(ctx, api,
		list(&ahead.Constraints, constraints.In(""), nil),
		ifServed(list(&cronJobs, kube.ResourceOf("batch/v1beta1", "CronJob", "cronjobs").In(""), nil)),
		ifServed(list(&ahead.Autoscalers, kube.ResourceOf("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers").In(""), nil)),
	)
	if err != nil {
		return nil, err
	}
	add := func(kind string, meta kube.Meta, template kube.PodTemplate) {
		name := kube.WorkloadName{Kind: kind, Namespace: meta.Namespace, Name: meta.Name}
		ahead.Templates = append(ahead.Templates, facts.PodTemplate{Of: name, PodTemplate: template})
	}
	for _, group := range workloads {
		for _, w := range group.items {
			add(group.kind, w.Metadata, w.Spec.Template)
		}
	}
	for _, job := range cronJobs {
		add("CronJob", job.Metadata, job.Spec.JobTemplate.Spec.Template)
	}

	inTemplate := slices.ContainsFunc(ahead.Templates, func(t facts.PodTemplate) bool { return t.Spec.PriorityClassName != "" })
	inPod := slices.ContainsFunc(pods, func(p kube.Pod) bool { return p.Spec.PriorityClassName != "" })
	if inTemplate || inPod {
		err = ifServed(readPriorityClasses(&ahead.PriorityClasses))(ctx, api)
	}
	return ahead, err
}

// readPriorityClasses also tries the alpha version, which is all that 3.9 and 3.10 have, where runtime-config asks for it.
func readPriorityClasses(into *[]kube.Object) apiRead {
	at := func(version string) apiRead {
		return list(into, kube.ResourceOf("scheduling.k8s.io/"+version, "PriorityClass", "priorityclasses").In(""), nil)
	}
	return func(ctx context.Context, api *kube.Client) error {
		if err := at("v1beta1")(ctx, api); !kube.HasStatus(err, http.StatusNotFound) {
			return err
		}
		return at("v1alpha1")(ctx, api)
	}
}

// ifServed takes an API that is switched off to hold nothing.
func ifServed(read apiRead) apiRead {
	return func(ctx context.Context, api *kube.Client) error {
		if err := read(ctx, api); !kube.HasStatus(err, http.StatusNotFound) {
			return err
		}
		return nil
	}
}
