package upgrade

import (
	"cmp"
	"context"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
)

// Verification says whether a cluster works at its release. It does if Findings holds no error.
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
	// Passed counts the hosts of which the claim is known to hold. A run may have judged only some.
	Passed int `json:"passed,omitempty"`
	// Total counts the hosts that the claim is about. It is absent for a claim about the cluster.
	Total int `json:"total,omitempty"`
}

// Account is a user of the cluster.
type Account struct{ User, Password string }

// VerifyOptions shape one run of Verify.
type VerifyOptions struct {
	// Login, unless it is nil, is logged in and out through every master. Its first login creates its User.
	Login *Account
}

// Verify reads the cluster, judges its control plane and the workers that the request chooses, and compares
// its routes and workloads with how they were before the upgrade. The error is a diag.Findings if the inventory is refused.
func (c *Client) Verify(ctx context.Context, options VerifyOptions) (*Verification, error) {
	s := c.newSession(false)
	defer s.close()
	s.readFor(s.request(operation.Apply))
	if options.Login != nil {
		c.secrets.Add(options.Login.Password)
	}
	if findings := s.applyWaivers(s.findings); findings.Err() != nil {
		return nil, findings
	}
	var aboutBaseline diag.Findings
	verification, err := s.verify(ctx, func(cluster *facts.Cluster) []checks.Result {
		op := s.nextOperation(cluster)
		in := s.checkInput(op, op.View)
		var compared, logins []checks.Result
		compared, aboutBaseline = s.compare(ctx, in)
		if options.Login != nil {
			logins = s.logIn(ctx, in, *options.Login)
		}
		return slices.Concat(op.Verify(in), compared, logins)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// The cluster may have turned out to run another release than the inventory names.
	if findings := s.applyWaivers(s.findings); findings.Err() != nil {
		return nil, findings
	}
	verification.Findings = s.applyWaivers(verification.Findings, aboutBaseline)
	return verification, nil
}

// add lists results, and returns their findings.
func (v *Verification) add(results []checks.Result) (findings diag.Findings) {
	for _, result := range results {
		v.Results = append(v.Results, Result{
			Name: result.Name, Claim: result.Worded(), OK: result.Findings.Err() == nil, Passed: result.Count.Passed, Total: result.Count.Total,
		})
		findings = append(findings, result.Findings...)
	}
	return findings
}

func (s *session) verify(ctx context.Context, check func(*facts.Cluster) []checks.Result) (*Verification, error) {
	cluster, unreadable, err := s.observe(ctx)
	if err != nil {
		return nil, err
	}
	if cluster != nil {
		unreadable = s.aboutLimited(unreadable)
	}
	v := &Verification{APIVersion: diag.APIVersion, Kind: "Verification", Cluster: s.identity(cluster)}
	hosts := checks.Result{Name: "hosts", Claim: "every host can be read", Findings: unreadable}
	if cluster != nil {
		hosts.Count = checks.Count{Passed: len(cluster.Hosts), Total: len(s.settings.Hosts), Some: "hosts can be read"}
	}
	unreadable = v.add([]checks.Result{hosts})
	var findings diag.Findings
	if cluster != nil {
		findings = v.add(check(cluster))
	}
	v.Findings = s.applyWaivers(findings, unreadable)
	return v, nil
}
