package apiserver

import (
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// MirrorAnnotation marks the API's copy of a static pod.
const MirrorAnnotation = "kubernetes.io/config.mirror"

// admit runs the admission plug-ins, which may change the object.
func (w write) admit() error {
	if w.resource == Pods && w.subresource == "" && w.object.Map("spec") != nil {
		w.applyLimitDefaults()
		w.forcePulls()
		if err := w.admitPriority(); err != nil {
			return err
		}
	}
	if err := w.restrictNodes(); err != nil || w.old != nil {
		return err
	}
	r, name := w.resource, w.object.Name()
	if r.Namespaced {
		namespace := w.store.Get(Namespaces, "", w.object.Namespace())
		if namespace == nil {
			return notFound(Namespaces, w.object.Namespace())
		} else if namespace.Terminating() {
			return forbidden(r, name, "unable to create new content in namespace %s because it is being terminated", namespace.Name())
		}
	}
	switch {
	case r == Services:
		return w.assignClusterIP()
	case r != Pods || w.object.Map("spec") == nil:
		return nil
	case w.object.Get("metadata", "annotations", MirrorAnnotation) != nil:
		// The kubelet runs a static pod whatever the API thinks of it.
		return w.constrainMirrorPod()
	}
	for _, plugin := range []func() error{w.mergeProjectSelector, w.applyPresets, w.requireServiceAccount, w.requireConstraint} {
		if err := plugin(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) admitDeletion(r *Resource, object Object) error {
	if r == Namespaces && slices.Contains([]string{"default", "kube-system", "kube-public", "openshift", "openshift-infra"}, object.Name()) {
		return forbidden(r, object.Name(), "this namespace may not be deleted")
	}
	return write{Client: c, resource: r, object: object, old: object}.restrictNodes()
}

// restrictNodes keeps a node to its own Node object and its own pods.
func (w write) restrictNodes() error {
	node, isNode := w.user.node()
	name := w.object.Name()
	switch {
	case !isNode:
	case w.resource == Nodes && name != node:
		return forbidden(Nodes, name, "node %q cannot modify node %q", node, name)
	case w.resource == Pods && w.object.Str("spec", "nodeName") != node:
		return forbidden(Pods, name, "node %q can only change pods with spec.nodeName set to itself", node)
	case w.resource == Pods && w.old == nil && w.object.Get("metadata", "annotations", MirrorAnnotation) == nil:
		return forbidden(Pods, name, "pod does not have %q annotation, node %q can only create mirror pods", MirrorAnnotation, node)
	}
	return nil
}

// ProjectSelector returns the node selector that a namespace forces on its pods:
// its annotation, even an empty one, or else the master's default.
func ProjectSelector(namespace Object, defaultSelector string) (map[string]string, error) {
	if own, found := namespace.Get("metadata", "annotations", "openshift.io/node-selector").(string); found {
		defaultSelector = own
	}
	return labels.ConvertSelectorToLabelsMap(defaultSelector)
}

func (w write) mergeProjectSelector() error {
	selector, err := ProjectSelector(w.store.Get(Namespaces, "", w.object.Namespace()), w.DefaultNodeSelector)
	if err != nil {
		return forbidden(Pods, w.object.Name(), "%v", err)
	}
	for key, value := range selector {
		if own := w.object.Get("spec", "nodeSelector", key); own != nil && own != value {
			return forbidden(Pods, w.object.Name(), "pod node label selector conflicts with its project node label selector")
		}
		w.object.Set(value, "spec", "nodeSelector", key)
	}
	return nil
}

func (w write) requireServiceAccount() error {
	spec := w.object.Map("spec")
	spec.setDefault("default", "serviceAccountName")
	account := spec.Str("serviceAccountName")
	spec["serviceAccount"] = account
	// Every namespace gets "default" within moments, so a lab being built need not wait for it.
	if account != "default" && w.store.Get(ServiceAccounts, w.object.Namespace(), account) == nil {
		return forbidden(Pods, w.object.Name(), "error looking up service account %s/%s: serviceaccount %q not found", w.object.Namespace(), account, account)
	}
	return nil
}

func (w write) assignClusterIP() error {
	wanted := w.object.Str("spec", "clusterIP")
	if wanted == "None" || w.object.Str("spec", "type") == "ExternalName" || w.store.Get(Services, w.object.Namespace(), w.object.Name()) != nil {
		return nil
	}
	taken := map[string]bool{}
	for _, service := range w.store.List(Services, "") {
		taken[service.Str("spec", "clusterIP")] = true
	}
	network := w.store.serviceNetwork
	var found problems
	if address, err := netip.ParseAddr(wanted); wanted != "" && (err != nil || !network.Contains(address)) {
		found.invalid("spec.clusterIP", wanted, "provided IP is not in the valid range. The range of valid IPs is "+network.String())
	} else if wanted != "" && taken[wanted] {
		found.invalid("spec.clusterIP", wanted, "provided IP is already allocated")
	}
	if wanted != "" {
		return found.err(Services, w.object.Name())
	}
	for address := network.Addr().Next(); network.Contains(address); address = address.Next() {
		if !taken[address.String()] {
			w.object.Set(address.String(), "spec", "clusterIP")
			return nil
		}
	}
	return fmt.Errorf("failed to allocate a serviceIP: range %s is full", network)
}
