// Package release is the table of the releases that okdup knows, and the names of their builds and images.
package release

import (
	"slices"
	"strings"
)

// Product is a value of openshift_deployment_type.
type Product string

// OKD, and Red Hat's OpenShift Container Platform.
const (
	Origin     Product = "origin"
	Enterprise Product = "openshift-enterprise"
)

// Release is one row of the table. Rows are compared as pointers.
type Release struct {
	Name, Kubernetes string
	// NodePackages are the suffixes of the packages that a node needs.
	NodePackages []string
	// BrokerPath is where the Ansible service broker serves its API.
	BrokerPath string
	Sources    map[Product]Source
	// NodeGroups is nil for a release whose nodes do not take their configuration from a group.
	NodeGroups *NodeGroups
}

// NodeGroups is how a release's openshift-ansible makes the node-config.yaml of a group.
type NodeGroups struct {
	// ImageVariables name the image format. The first one that is set counts.
	ImageVariables []string
	// KubeletDefaults are the kubelet arguments that the release adds to the common template.
	KubeletDefaults map[string]string
}

// Source is where a product's packages and images come from.
type Source struct {
	// ImageFormat has ${component} and ${version} left in.
	ImageFormat, EtcdImage string
	// Repository is the id of the yum repository, and RepositoryFile the name that openshift-ansible gives its file.
	Repository, RepositoryFile string
}

// RepositoryFolder is the last part of the address of OKD's repository, at CentOS and on its mirrors.
func (r *Release) RepositoryFolder() string {
	return strings.TrimPrefix(r.Sources[Origin].Repository, "centos-")
}

// The table.
var (
	V39 = &Release{
		Name: "3.9", Kubernetes: "1.9",
		NodePackages: []string{"", "-node", "-clients"},
		Sources: map[Product]Source{
			Origin:     {ImageFormat: "openshift/origin-${component}:${version}", Repository: "centos-openshift-origin39"},
			Enterprise: {ImageFormat: "openshift3/ose-${component}:${version}", Repository: "rhel-7-server-ose-3.9-rpms"},
		},
	}
	V310 = &Release{
		Name: "3.10", Kubernetes: "1.10", BrokerPath: "/ansible-service-broker",
		NodePackages: []string{"", "-hyperkube", "-node", "-clients"},
		Sources: map[Product]Source{
			Origin: {
				ImageFormat: "docker.io/openshift/origin-${component}:${version}",
				EtcdImage:   "quay.io/coreos/etcd:v3.2.22",
				Repository:  "centos-openshift-origin310", RepositoryFile: "CentOS-OpenShift-Origin310",
			},
			Enterprise: {
				ImageFormat: "registry.access.redhat.com/openshift3/ose-${component}:${version}",
				EtcdImage:   "registry.access.redhat.com/rhel7/etcd:3.2.22",
				Repository:  "rhel-7-server-ose-3.10-rpms",
			},
		},
		NodeGroups: &NodeGroups{ImageVariables: []string{"openshift_imageconfig_format", "oreg_url"}},
	}
	V311 = &Release{
		Name: "3.11", Kubernetes: "1.11", BrokerPath: "/osb",
		NodePackages: []string{"", "-hyperkube", "-node", "-clients"},
		Sources: map[Product]Source{
			Origin: {
				ImageFormat: "quay.io/openshift/origin-${component}:${version}",
				EtcdImage:   "quay.io/coreos/etcd:v3.2.22",
				Repository:  "centos-openshift-origin311", RepositoryFile: "CentOS-OpenShift-Origin311",
			},
			Enterprise: {
				ImageFormat: "registry.redhat.io/openshift3/ose-${component}:${version}",
				EtcdImage:   "registry.redhat.io/rhel7/etcd:3.2.22",
			},
		},
		NodeGroups: &NodeGroups{
			ImageVariables:  []string{"openshift_facts_registry_url", "oreg_url"},
			KubeletDefaults: map[string]string{"kubelet-cgroups": "/systemd/system.slice", "runtime-cgroups": "/systemd/system.slice"},
		},
	}

	// All is the table, oldest first.
	All = []*Release{V39, V310, V311}
	// Oldest is the release whose hosts run services, and have to be converted to static pods and node groups.
	Oldest = All[0]
	// Default is the release that the conversion leads to, and that an inventory is read for unless it names a later one.
	Default = All[1]
)

func (r *Release) String() string { return r.Name }

// WithNodeGroups lists the releases that have node groups, oldest first.
func WithNodeGroups() []*Release {
	return slices.DeleteFunc(slices.Clone(All), func(r *Release) bool { return r.NodeGroups == nil })
}

// OneOf names releases as a choice in a sentence: "3.9, 3.10 or 3.11".
func OneOf(releases []*Release) string {
	var text strings.Builder
	for i, r := range releases {
		switch {
		case i == 0:
		case i == len(releases)-1:
			text.WriteString(" or ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(r.Name)
	}
	return text.String()
}

// Next is the release after this one, or nil.
func (r *Release) Next() *Release { return at(slices.Index(All, r) + 1) }

// Previous is the release before this one, or nil.
func (r *Release) Previous() *Release { return at(slices.Index(All, r) - 1) }

func at(row int) *Release {
	if row < 0 || row >= len(All) {
		return nil
	}
	return All[row]
}

// After reports whether the release is newer than another. Any is newer than nil.
func (r *Release) After(other *Release) bool {
	return slices.Index(All, r) > slices.Index(All, other)
}

// Of is the release of a version, build or tag such as v3.10.0+0c4577e-1. It is nil for one that the table lacks.
func Of(version string) *Release {
	name := NameOf(version)
	return at(slices.IndexFunc(All, func(r *Release) bool { return r.Name == name }))
}

// NameOf is the first two numbers of a version, build or tag.
func NameOf(version string) string {
	parts := strings.Split(PlainVersion(version), ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}
