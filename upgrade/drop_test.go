package upgrade

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// without has a step of any procedure do nothing.
func without(name string) func([]steps.Stage) []steps.Stage {
	return func(stages []steps.Stage) []steps.Stage {
		stages = slices.Clone(stages)
		for i := range stages {
			stages[i].Steps = slices.Clone(stages[i].Steps)
			for j, step := range stages[i].Steps {
				if step.Name == name {
					stages[i].Steps[j].Changes = func(steps.Input) ([]change.Change, error) { return nil, nil }
				}
			}
		}
		return stages
	}
}

// missed holds the sign by which the run, its verification or the lab tells that a step was left out.
var missed = map[string]string{
	"snapshot-etcd":  "before an etcd snapshot was saved",
	"archive-config": "before the host's configuration was archived",
	"repositories":   "no repository offers",
	"excluders":      "origin-excluder is not at 3.10",
	"node-groups":    `configmaps "masters" not found`,
	"csr-signing":    "the controllers have not signed it",
	"daemonsets":     "the node has no sync pod",
	"drain":          "the node was taken down with pods on it",
	"stop-node":      "replaced under its running service",
	"update-node":    "openshift-node-config",
	"bootstrap-node": "start-node failed",
	"node-service":   "unable to read node config",
	"start-node":     "etcd-pod failed",
	"uncordon":       "0 of 1 pods available",
	"etcd-pod":       "systemd services where static pods belong",
	"migrate-before": "cannot find the target of the autoscaler",
	"master-pods":    "the API answers as v3.9",
	"sccs":           "these lack defaults: nonroot",
	"migrate-after":  "3.10 has not rewritten",
	"web-console":    "origin-web-console:v3.9",
	"routers":        "origin-haproxy-router:v3.9",
	"registry":       "origin-docker-registry:v3.9",
}

// convertNothing are the steps without which a cluster still works at 3.10. They lower a risk or
// update defaults, and the scripts in cmd/okdup check their effects.
var convertNothing = []string{"save-sccs", "baseline", "keep-packages", "download", "try-node-configs", "try-for-workers", "try-master-config", "migrate-early", "hold-nodes", "tune-node", "reboot-node", "image-streams", "save-templates", "templates", "await-workloads"}

// needCatalog have work only where it is deployed. The script add-ons.txtar in cmd/okdup has such a cluster.
var needCatalog = []string{"service-catalog", "ansible-broker", "template-broker"}

func TestTheLabMissesEveryConvertingStep(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an upgrade for each step")
	}
	t.Parallel()
	var group sync.WaitGroup
	// Most of a case is a wait that has to run out, so more cases run at once than there are cores.
	slots, seen := make(chan struct{}, 4), map[string]bool{}
	for _, stage := range from39.Upgrade {
		for _, step := range stage.Steps {
			if seen[step.Name] || step.Only != nil || slices.Contains(convertNothing, step.Name) || slices.Contains(needCatalog, step.Name) {
				continue
			}
			if _, elsewhere := missedOn[step.Name]; elsewhere {
				continue
			}
			seen[step.Name] = true
			group.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				t.Run(step.Name, func(t *testing.T) { upgradeWithout(t, step.Name) })
			})
		}
	}
	group.Wait()
}

func upgradeWithout(t *testing.T, step string) {
	failsWith(t, func(limit time.Duration) (*rehearsal, error) {
		r := rehearse(t, "one-master.ini")
		if step == "sccs" {
			// No difference between the two releases' constraints is known, so the cluster has to lack one.
			r.must(t, "m1.test", "oc delete scc nonroot")
			r.options.SkipChecks = []string{"scc-drift"}
		}
		return r, r.applyWithout(t, step, limit)
	}, missed[step])
}

func (r *rehearsal) applyWithout(t *testing.T, step string, limit time.Duration) error {
	client := r.open(t)
	client.amendStages = without(step)
	_, err := client.Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: limit}})
	return err
}
