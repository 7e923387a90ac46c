package install

import (
	"fmt"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// Network creates what nodes need before they can start.
func (in *Installer) Network(store *apiserver.Store) error {
	if err := store.Seed(apiserver.StockConfig{ServiceCIDR: in.ServiceCIDR, Release: in.Release}); err != nil || !in.OpenShiftSDN() {
		return err
	}
	if err := in.SDN(store); err != nil || !in.Bootstrapped() {
		return err
	}
	return in.nodeObjects(store.As(apiserver.Admin))
}

// SDN creates the cluster's network and each node's subnet.
func (in *Installer) SDN(store *apiserver.Store) error {
	return in.create(store.As(apiserver.Admin), "network")
}

// Workloads creates the add-ons and a few applications, once the nodes have registered.
func (in *Installer) Workloads(store *apiserver.Store) error {
	admin := store.As(apiserver.Admin)
	for _, h := range in.Nodes() {
		_, err := admin.Update(apiserver.Nodes, "", h.NodeName, func(node apiserver.Object) {
			for key, value := range h.Labels {
				node.Set(value, "metadata", "labels", key)
			}
			if !h.Schedulable {
				node.Set(true, "spec", "unschedulable")
			}
		})
		if err != nil {
			return err
		}
	}
	// The installer leaves the default project free of the cluster's node selector.
	_, err := admin.Update(apiserver.Namespaces, "", "default", func(project apiserver.Object) {
		project.Set("", "metadata", "annotations", "openshift.io/node-selector")
	})
	if err != nil {
		return err
	}
	parts := []string{"examples", "apps"}
	if in.Router {
		if err := admin.GrantSCC("hostnetwork", "system:serviceaccount:default:router"); err != nil {
			return err
		}
		parts = append(parts, "router")
	}
	if in.Registry {
		parts = append(parts, "registry")
	}
	if in.Console {
		parts = append(parts, "console")
	}
	if err := in.create(admin, parts...); err != nil {
		return err
	}
	if err := in.optional(admin); err != nil {
		return err
	}
	return bindVolumes(store)
}

// bindVolumes plays the volume controller, for volumes and claims that name each other.
func bindVolumes(store *apiserver.Store) error {
	for _, resource := range []*apiserver.Resource{apiserver.PersistentVolumes, apiserver.PersistentVolumeClaims} {
		for _, o := range store.List(resource, "") {
			bind := func(o apiserver.Object) { o.Set("Bound", "status", "phase") }
			if _, err := store.As(apiserver.Admin).UpdateStatus(resource, o.Namespace(), o.Name(), bind); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Installer) create(admin *apiserver.Client, parts ...string) error {
	for _, part := range parts {
		text, err := render("cluster/"+part+".yaml", in)
		if err == nil {
			err = admin.CreateAll(text)
		}
		if err != nil {
			return fmt.Errorf("creating the %s: %w", part, err)
		}
	}
	return nil
}
