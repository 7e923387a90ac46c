package apiserver

import (
	"slices"
	"strings"
)

// This file has what came with 3.11, and what an older API makes of it.

// before311 is false of "", the release of a writer inside the lab.
func before311(release string) bool { return release == "3.9" || release == "3.10" }

var systemPriorities = map[string]int{"system-cluster-critical": 2000000000, "system-node-critical": 2000001000}

// hasPriorities follows the gate PodPriority, which 3.11 has on by default.
func (c Config) hasPriorities() bool {
	if on, set := c.Gates["PodPriority"]; set {
		return on
	}
	return !before311(c.Release)
}

// EnsureSystemPriorities creates the classes that a 3.11 API adds as it starts.
func (s *Server) EnsureSystemPriorities() error {
	if before311(s.config.Release) {
		return nil
	}
	client := s.store.As(User{"system:apiserver", Admin.Groups})
	for name, value := range systemPriorities {
		_, err := client.Create(stock(PriorityClasses, "", name, Object{"value": value}))
		if err != nil && s.store.Get(PriorityClasses, "", name) == nil {
			return err
		}
	}
	return nil
}

// podSpecOf is a pod's spec or that of a workload's template, and otherwise nil.
func podSpecOf(r *Resource, object Object) Object {
	switch r {
	case Pods:
		return object.Map("spec")
	case CronJobs:
		return object.Map("spec", "jobTemplate", "spec", "template", "spec")
	case DaemonSets, Deployments, ReplicaSets, StatefulSets, ReplicationControllers, Jobs, DeploymentConfigs:
		return object.Map("spec", "template", "spec")
	}
	return nil
}

// decoded is a stored object as the client's API reads it: without the fields that its release lacks, and
// with its defaults. It is a copy only if it has to be.
func (c *Client) decoded(r *Resource, stored Object) Object {
	switch {
	case r == SCCs && c.release == "3.11":
		stored = SCCAsReadBy(c.release, stored)
	case before311(c.release) && (r == SCCs || podSpecOf(r, stored) != nil) && c.store.hasServed("3.11"):
		stored = stored.Clone()
		_ = conform(r, stored, c.release) // it passed when it was stored
	}
	return stored
}

// dropPriority is what an API without PodPriority does to a write. It leaves OpenShift's own kinds alone, and
// clears the old object too, so that the loss counts as no change.
func (w *write) dropPriority() {
	dropped := w.withoutPriorities
	if w.release == "" && w.old == nil {
		dropped = w.store.anyServer(func(c Config) bool { return !c.hasPriorities() })
	}
	if !dropped || w.subresource != "" || w.resource.openShift {
		return
	}
	if old := podSpecOf(w.resource, w.old); old["priority"] != nil || old["priorityClassName"] != nil {
		w.old = w.old.Clone()
		dropPriorityOf(podSpecOf(w.resource, w.old))
	}
	dropPriorityOf(podSpecOf(w.resource, w.object))
}

func dropPriorityOf(podSpec Object) {
	podSpec.Remove("priority")
	podSpec.Remove("priorityClassName")
}

// admitPriority is the plug-in Priority, which gives every pod a number.
func (w write) admitPriority() error {
	spec := w.object.Map("spec")
	if w.old != nil {
		spec.setDefault(w.old.Get("spec", "priority"), "priority")
		return nil
	}
	admits := func(c Config) bool { return !before311(c.Release) && c.hasPriorities() }
	if before311(w.release) || w.withoutPriorities || !w.store.anyServer(admits) {
		return nil
	}
	name, namespace := spec.Str("priorityClassName"), w.object.Namespace()
	priority, system := systemPriorities[name]
	classes := w.store.List(PriorityClasses, "")
	chosen := slices.IndexFunc(classes, func(class Object) bool { return class.Name() == name || name == "" && class.Bool("globalDefault") })
	switch {
	case system && namespace != "kube-system" && !strings.HasPrefix(namespace, "openshift-"):
		return forbidden(Pods, w.object.Name(), "pods with %s priorityClass is not permitted in %s namespace", name, namespace)
	case chosen >= 0:
		priority = classes[chosen].Int("value")
	case name != "" && !system:
		return forbidden(Pods, w.object.Name(), "no PriorityClass with name %s was found", name)
	}
	spec.Set(priority, "priority")
	return nil
}

// SCCAsReadBy is a constraint as a release's programs decode it.
func SCCAsReadBy(release string, constraint Object) Object {
	constraint = constraint.Clone()
	_ = conform(SCCs, constraint, release) // an API has served it
	if !before311(release) {
		constraint.setDefault(true, "allowPrivilegeEscalation")
	}
	return constraint
}
