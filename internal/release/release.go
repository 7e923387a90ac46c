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
	// Installable is true if okdup can install the release's packages and images. On any other it leaves those alone.
	Installable bool
	// NodePackages are the suffixes of the packages that a node needs.
	NodePackages []string
	Sources      map[Product]Source
}

// Source is where a product's packages and images come from.
type Source struct {
	// ImageFormat has ${component} and ${version} left in.
	ImageFormat, EtcdImage string
	// Repository is the id of the yum repository, and RepositoryFile the name that openshift-ansible gives its file.
	Repository, RepositoryFile string
}

// The table.
var (
	V39 = &Release{
		Name: "3.9", Kubernetes: "1.9",
		NodePackages: []string{"", "-node", "-clients"},
		Sources: map[Product]Source{
			Origin:     {Repository: "centos-openshift-origin39"},
			Enterprise: {Repository: "rhel-7-server-ose-3.9-rpms"},
		},
	}
	V310 = &Release{
		Name: "3.10", Kubernetes: "1.10", Installable: true,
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
			},
		},
	}
	V311 = &Release{
		Name: "3.11", Kubernetes: "1.11",
		NodePackages: []string{"", "-hyperkube", "-node", "-clients"},
		Sources: map[Product]Source{
			Origin: {
				ImageFormat: "quay.io/openshift/origin-${component}:${version}",
				EtcdImage:   "quay.io/coreos/etcd:v3.2.22",
			},
			Enterprise: {
				ImageFormat: "registry.redhat.io/openshift3/ose-${component}:${version}",
				EtcdImage:   "registry.redhat.io/rhel7/etcd:3.2.22",
			},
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
