// Package baseline is the record of what worked before an upgrade.
package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/okdup/okdup/diag"
)

// FileName is the baseline's name in the upgrade's folder on each master.
const FileName = "baseline.json"

const kind = "Baseline"

// Baseline is how the cluster's applications stood at one time.
type Baseline struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Taken      time.Time  `json:"taken"`
	Routes     []Route    `json:"routes"`
	Workloads  []Workload `json:"workloads"`
}

// Route is a route, and what a router answered for it.
type Route struct {
	// Name is "namespace/name".
	Name string `json:"name"`
	URL  string `json:"url"`
	// Status is HTTP's, or 0 for no answer. Trouble then says why.
	Status  int    `json:"status"`
	Trouble string `json:"-"`
}

// Answers reports whether the application responded. A 4xx counts; a 5xx comes from the router or a broken application.
func (r Route) Answers() bool { return r.Status > 0 && r.Status < 500 }

// Workload is a controller that no other owns.
type Workload struct {
	// Name is "Kind namespace/name".
	Name   string `json:"name"`
	Ready  int    `json:"ready"`
	Wanted int    `json:"wanted"`
}

// New is an empty baseline of this moment.
func New() *Baseline {
	return &Baseline{APIVersion: diag.APIVersion, Kind: kind, Taken: time.Now().UTC(), Routes: []Route{}, Workloads: []Workload{}}
}

// ErrNewer is part of the error for a format that this okdup does not know.
var ErrNewer = errors.New("this okdup reads " + diag.APIVersion)

// Parse reads a stored baseline.
func Parse(content []byte) (*Baseline, error) {
	var head struct{ APIVersion string }
	if json.Unmarshal(content, &head) == nil && head.APIVersion != "" && head.APIVersion != diag.APIVersion {
		return nil, fmt.Errorf("the baseline has the format %.40q, and %w", head.APIVersion, ErrNewer)
	}
	var b Baseline
	if err := json.Unmarshal(content, &b); err != nil {
		return nil, fmt.Errorf("the baseline is damaged: %w", err)
	}
	if b.APIVersion == "" || b.Kind != kind || b.Taken.IsZero() || b.Routes == nil || b.Workloads == nil {
		return nil, errors.New("the baseline is damaged: it lacks its format, its time or one of its lists")
	}
	return &b, nil
}
