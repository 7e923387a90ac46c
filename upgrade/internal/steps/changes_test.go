package steps_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/from39"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// changesOf is what a step of the upgrade asks of a host, or of the cluster if the name is empty.
func changesOf(t *testing.T, step steps.Step, c *facts.Cluster, name string) []change.Change {
	t.Helper()
	changes, err := step.Changes(steps.Stage{}.InputFor(step, from39.Target(c).On(c), c.Host(name), steps.Options{Reboot: true}))
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func kinds(changes []change.Change) string {
	var names []string
	for _, c := range changes {
		names = append(names, reflect.TypeOf(c).Name())
	}
	return strings.Join(names, " ")
}

func TestAnEvacuationTakesOnlyPodsThatCanGo(t *testing.T) {
	const limit = 7 * time.Minute
	cordon := change.Cordon{}
	for name, test := range map[string]struct {
		hosts []string // the last is evacuated
		how   steps.Evacuation
		want  []change.Change
	}{
		"a single node":    {[]string{"m1"}, steps.Evacuation{}, nil},
		"a worker":         {[]string{"m1", "w1"}, steps.Evacuation{}, []change.Change{cordon, change.Drain{Timeout: limit}}},
		"a master":         {[]string{"m1", "m2"}, steps.Evacuation{}, []change.Change{cordon, change.Drain{Timeout: limit, OnlyMovable: true}}},
		"a silent kubelet": {[]string{"m1", "w1"}, steps.Evacuation{MayBeDead: true}, []change.Change{cordon, change.Drain{Timeout: limit, MayBeDead: true}}},
		"no kubelet":       {[]string{"m1", "w1"}, steps.Evacuation{CordonOnly: true}, []change.Change{cordon}},
	} {
		c := factstest.Cluster(t, factstest.Old, test.hosts...)
		c.Settings.Rollout.DrainTimeout = limit
		in := steps.Input{View: from39.Target(c).On(c), Host: c.Hosts[len(c.Hosts)-1]}
		if got := in.Evacuate(test.how); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %#v, want %#v", name, got, test.want)
		}
	}
}

func TestRepositoriesSetsOnlyWhatDiffersAndOnlyOnce(t *testing.T) {
	const mirror = "https://mirror.example/okd"
	byHand := "[" + release.Default.Sources[release.Origin].Repository + "]\nbaseurl=https://own.example/okd\nenabled=1\npriority=5\n"
	for name, test := range map[string]struct {
		version, file, url string
		works              bool
		edits, holds       string // holds is empty if nothing may be written
	}{
		"no file":                       {version: factstest.Old, holds: "[" + release.Default.Sources[release.Origin].Repository + "]"},
		"a file pointed at a mirror":    {version: factstest.Old, file: byHand},
		"one that works, with a mirror": {version: factstest.Old, file: byHand, url: mirror, works: true},
		"one that fails, with a mirror": {version: factstest.Old, file: byHand, url: mirror, edits: "set baseurl=" + mirror, holds: mirror + "\nenabled=1\npriority=5\n"},
		"a host that has its packages":  {version: factstest.New, url: mirror},
	} {
		c := factstest.Cluster(t, test.version, "m1")
		c.Settings.RepositoryURL, c.Inspections["m1"] = test.url, facts.Inspection{OwnRepositoryWorks: test.works}
		if test.file != "" {
			factstest.Write(c.Host("m1"), facts.OriginRepository(release.Default), test.file)
		}
		if changes := changesOf(t, steps.Repositories, c, "m1"); test.holds != "" {
			if kinds(changes) != "WriteFile" {
				t.Fatalf("%s: got %q, want one write", name, kinds(changes))
			}
			write := changes[0].(change.WriteFile)
			if write.Path != facts.OriginRepository(release.Default) || strings.Join(write.Edits, ", ") != test.edits || !strings.Contains(string(write.Content), test.holds) {
				t.Errorf("%s: %s gets %q, and holds:\n%s", name, write.Path, write.Edits, write.Content)
			}
			factstest.Write(c.Host("m1"), write.Path, string(write.Content))
		}
		if left := changesOf(t, steps.Repositories, c, "m1"); len(left) > 0 {
			t.Errorf("%s: %s is left to do", name, kinds(left))
		}
	}
}

func TestARecordedStepIsDoneOnlyOnTheHostThatRecordedIt(t *testing.T) {
	nothing := steps.Step{Changes: func(steps.Input) ([]change.Change, error) { return nil, nil }}
	turn := steps.NodeTurn(nothing, change.ProveNode{})
	reboot := turn[slices.IndexFunc(turn, func(s steps.Step) bool { return s.Name == "reboot-node" })]
	for want, step := range map[string]steps.Step{"ArchiveConfig": steps.ArchiveConfig, "KeepPackages": steps.KeepPackages, "Reboot AwaitBoot ProveNode": reboot} {
		c := factstest.Cluster(t, factstest.Old, "m1", "w1", "w2")
		c.Journal = factstest.Journal(t, nil, "upgrade-1 opened", "upgrade-1 step-done w1 "+step.Name).Of("upgrade-1")
		if done, due := kinds(changesOf(t, step, c, "w1")), kinds(changesOf(t, step, c, "w2")); !step.Recorded || done != "" || due != want {
			t.Errorf("%s (recorded: %t): got %q where it is done and %q elsewhere, want nothing and %q", step.Name, step.Recorded, done, due, want)
		}
	}
}

func TestKeepPackagesStoresWhatIsOfferedBeforeTheHostChanges(t *testing.T) {
	c := factstest.Cluster(t, factstest.Old, "m1", "w1")
	installed := c.Host("w1").Packages
	c.Inspections["w1"] = facts.Inspection{Inspection: host.Inspection{Offered: map[string][]host.Package{"origin-node": {installed["origin-node"]}}}}
	want := []change.Change{change.KeepPackages{Installed: installed, Store: host.Packages{"origin-node": installed["origin-node"]}}}
	if got := changesOf(t, steps.KeepPackages, c, "w1"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := changesOf(t, steps.KeepPackages, c.With(factstest.Host(t, c.Host("w1").Host, factstest.New)), "w1"); len(got) > 0 {
		t.Errorf("a converted host gets %+v", got)
	}
}

func TestARouterIsRolledOutOnlyFromAnOldStockImage(t *testing.T) {
	c := factstest.Cluster(t, factstest.Old, "m1")
	for image, want := range map[string]string{
		"openshift/origin-haproxy-router:v" + factstest.Old: "PatchObject AwaitRollout",
		"registry.example/own-router:v" + factstest.Old:     "",
		from39.Target(c).On(c).Images().Router:              "",
	} {
		router := kube.Workload{Metadata: kube.Meta{Namespace: "default", Name: "router"}}
		router.Spec.Replicas, router.Spec.Triggers = 1, []kube.Trigger{{Type: "ConfigChange"}}
		router.Spec.Template.Spec.Containers = []kube.Container{{Image: image}}
		node := kube.Node{}
		node.Status.Conditions = kube.Conditions{{Type: "Ready", Status: "True"}}
		c.API = &facts.API{Routers: []kube.Workload{router}, Nodes: []kube.Node{node}}
		if got := kinds(changesOf(t, steps.Routers, c, "")); got != want {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

func TestWhenNarrowsEachStepAndLeavesTheOriginals(t *testing.T) {
	c := factstest.Cluster(t, factstest.Old, "m1", "w1")
	originals := []steps.Step{steps.ArchiveConfig, steps.KeepPackages}
	narrowed := steps.When(func(in steps.Input) bool { return in.Host.Master }, originals...)
	for i, want := range []string{"ArchiveConfig", "KeepPackages"} {
		got := []string{kinds(changesOf(t, narrowed[i], c, "m1")), kinds(changesOf(t, narrowed[i], c, "w1")), kinds(changesOf(t, originals[i], c, "w1"))}
		if !slices.Equal(got, []string{want, "", want}) || narrowed[i].Name != originals[i].Name {
			t.Errorf("%s: the master, the worker, and the worker under the original get %q", narrowed[i].Name, got)
		}
	}
}
