package apis

import "github.com/okdup/okdup/diag"

// Report is what "okdup check apis" found.
type Report struct {
	// APIVersion is okdup/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is APICheck.
	Kind string `json:"kind"`
	// To is the release that was checked against, such as 4.16.
	To string `json:"to"`
	// Files counts the files that were read.
	Files int `json:"files"`
	// Objects counts the objects in those files, with the Lists and Templates themselves.
	Objects int `json:"objects"`
	// Cluster is absent unless a cluster was read.
	Cluster *Coverage `json:"cluster,omitempty"`
	// Uses lists each use of an API that this release or a later one removes.
	Uses []Use `json:"uses"`
	// Findings holds an error for each use that this release refuses, and for each input that could not be checked.
	Findings diag.Findings `json:"findings"`
}

// Coverage says how much a cluster could tell.
type Coverage struct {
	// Applied counts the objects that record how "oc apply" last wrote them.
	Applied int `json:"applied"`
	// Templates counts the stored Templates.
	Templates int `json:"templates"`
	// HelmReleases counts the deployed Helm releases.
	HelmReleases int `json:"helmReleases"`
	// Unrecorded counts the objects of your projects that have no such record, and could not be judged.
	Unrecorded int `json:"unrecorded"`
}

// Source is where a use was seen.
type Source string

const (
	// FromFile is a file, or standard input.
	FromFile Source = "file"
	// FromLastApplied is the annotation that "oc apply" leaves on a live object.
	FromLastApplied Source = "last-applied"
	// FromTemplate is a Template that is stored in the cluster.
	FromTemplate Source = "template"
	// FromHelm is the record of a deployed Helm release.
	FromHelm Source = "helm"
	// FromCluster is a live object of a kind that no version replaces.
	FromCluster Source = "cluster"
)

// Use is one object's dependence on a removed API.
type Use struct {
	// Source is file, last-applied, template, helm or cluster.
	Source Source `json:"source"`
	// File is absent for what was seen in the cluster.
	File string `json:"file,omitempty"`
	// Line is that of the apiVersion, or of the field that refers to the API.
	Line int `json:"line,omitempty"`
	// Object is the kind, namespace and name, such as "Deployment shop/web".
	Object string `json:"object"`
	// Within names the Template or Helm release that holds the object.
	Within string `json:"within,omitempty"`
	// Field names the part of the object that refers to the API. It is absent if the object itself is of that API.
	Field string `json:"field,omitempty"`
	// APIVersion is the one that is removed.
	APIVersion string `json:"apiVersion"`
	// Kind is the kind that it is removed for.
	Kind string `json:"kind"`
	// RemovedIn is the first release without the API.
	RemovedIn string `json:"removedIn"`
	// Removed is false if only a later release than the one checked removes the API.
	Removed bool `json:"removed"`
	// Replacement is the apiVersion to use. It is absent if there is none.
	Replacement string `json:"replacement,omitempty"`
	// RenameOnly is true if a new apiVersion is all that the object needs.
	RenameOnly bool `json:"renameOnly"`
	// Changes says what else must change.
	Changes string `json:"changes,omitempty"`
	// Platform is true for a live object that seems to be part of OKD 3 itself. It causes no error.
	Platform bool `json:"platform,omitempty"`
}
