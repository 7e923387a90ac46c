package bundles

import "github.com/okdup/okdup/diag"

// Report is what "okdup check bundles" found.
type Report struct {
	// APIVersion is okdup/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is BundleCheck.
	Kind string `json:"kind"`
	// To is the release whose catalog was worked out, such as 4.16.
	To string `json:"to"`
	// Packages lists the operator packages that were read, by name.
	Packages []Package `json:"packages"`
	// Findings holds what is wrong with the bundles and their update graphs.
	Findings diag.Findings `json:"findings"`
}

// Package is one operator.
type Package struct {
	// Name is the one that a Subscription gives.
	Name string `json:"name"`
	// UpdateGraph is replaces-mode if the edges are those that the bundles state, or semver-mode if each version is replaced by the next.
	UpdateGraph string `json:"updateGraph"`
	// Channels lists every channel that a bundle names. It is empty if the bundles do not define the graph.
	Channels []Channel `json:"channels"`
}

// Channel is one update graph, as the release's catalog would hold it.
type Channel struct {
	// Name is the one that a Subscription gives.
	Name string `json:"name"`
	// Head names the bundle that updates lead to. It is absent if the catalog lacks the channel, or the graph has a cycle.
	Head string `json:"head,omitempty"`
	// Versions goes from the oldest to the newest, and includes those that the catalog lacks.
	Versions []Version `json:"versions"`
	// Edges lists the updates that the catalog's bundles declare.
	Edges []Edge `json:"edges"`
}

// Version is one bundle in one channel.
type Version struct {
	// Name is that of its ClusterServiceVersion.
	Name string `json:"name"`
	// Version is its spec.version.
	Version string `json:"version"`
	// Catalogs is its com.redhat.openshift.versions. It is absent if every catalog gets the bundle.
	Catalogs string `json:"catalogs,omitempty"`
	// MaxOpenShiftVersion is the last release that a cluster can update to while this version is installed.
	MaxOpenShiftVersion string `json:"maxOpenShiftVersion,omitempty"`
	// InCatalog is true if the release's catalog holds the bundle.
	InCatalog bool `json:"inCatalog"`
	// UpdatesTo names the bundle that OLM would install next.
	UpdatesTo string `json:"updatesTo,omitempty"`
	// Stranded is true if a cluster may have this version, and no updates lead from it to the head.
	Stranded bool `json:"stranded"`
	// Mend is an edge that would end the stranding. It is absent if the channel has no newer bundle to put one on.
	Mend *Edge `json:"mend,omitempty"`
}

// Edge is one possible update.
type Edge struct {
	// From names the installed bundle.
	From string `json:"from"`
	// To names the newer bundle, which declares the edge.
	To string `json:"to"`
	// Type is replaces, skips or skipRange.
	Type string `json:"type"`
}

const (
	edgeReplaces  = "replaces"
	edgeSkips     = "skips"
	edgeSkipRange = "skipRange"
)
