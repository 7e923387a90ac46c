package upgrade

import (
	"context"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Verification says whether a cluster works at 3.10. It does if Findings holds no error.
type Verification struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Cluster    Identity      `json:"cluster"`
	Results    []Result      `json:"results"`
	Findings   diag.Findings `json:"findings"`
}

// Result is one thing that should be true of an upgraded cluster.
type Result struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	OK    bool   `json:"ok"`
}

// Verify reads the cluster, and judges its control plane and the workers that the request chooses.
// The error is a diag.Findings if the inventory is refused.
func (c *Client) Verify(ctx context.Context) (*Verification, error) {
	if findings := c.conclude(c.findings, nil); findings.Err() != nil {
		return nil, findings
	}
	verification, _, err := c.verify(ctx, func(cluster *facts.Cluster) []checks.Result {
		return checks.After(c.checkInput(cluster, c.chosen(cluster)))
	})
	return verification, err
}

func (c *Client) verify(ctx context.Context, judge func(*facts.Cluster) []checks.Result) (*Verification, *facts.Cluster, error) {
	cluster, unreadable, err := c.observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	if cluster != nil {
		unreadable = c.aboutLimited(unreadable)
	}
	v := &Verification{APIVersion: diag.APIVersion, Kind: "Verification", Cluster: c.identity(cluster)}
	v.Results = []Result{{Name: "hosts", Claim: "every host can be read", OK: len(unreadable) == 0}}
	var findings diag.Findings
	if cluster != nil {
		for _, result := range judge(cluster) {
			v.Results = append(v.Results, Result{Name: result.Name, Claim: result.Claim, OK: len(result.Findings) == 0})
			findings = append(findings, result.Findings...)
		}
	}
	v.Findings = c.conclude(findings, unreadable)
	return v, cluster, nil
}
