package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// CertificateRequest is a CertificateSigningRequest.
type CertificateRequest struct {
	// Name is that of the CertificateSigningRequest.
	Name string `json:"name"`
	// Created is when it was filed.
	Created time.Time `json:"created"`
	// Subject is the common name that it asks for.
	Subject string `json:"subject"`
	// Requester is the user who filed it.
	Requester string `json:"requester"`
	// Purpose is client, serving or other.
	Purpose string `json:"purpose"`
}

// Approval is what became of the pending requests. Findings has an error for each of a node that is left.
type Approval struct {
	APIVersion string               `json:"apiVersion"`
	Kind       string               `json:"kind"`
	Cluster    Identity             `json:"cluster"`
	Approved   []CertificateRequest `json:"approved"`
	Findings   diag.Findings        `json:"findings"`
}

// ApproveOptions shape one run of Approve.
type ApproveOptions struct {
	// Confirm is shown what would be approved, if there is anything. Its error ends the run. It may be nil.
	Confirm func(*Approval) error
	// WaitTimeout is how long the controllers have to sign. Zero means DefaultWaitTimeout.
	WaitTimeout time.Duration
}

func describeRequests(requests []kube.SigningRequest) []CertificateRequest {
	described := []CertificateRequest{}
	for _, r := range requests {
		created, _ := time.Parse(time.RFC3339, r.Metadata.CreationTimestamp) // the API sets it
		described = append(described, CertificateRequest{Name: r.Metadata.Name, Created: created, Subject: r.Subject(), Requester: r.Spec.Username, Purpose: r.Purpose()})
	}
	slices.SortFunc(described, func(a, b CertificateRequest) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Purpose, b.Purpose), a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
	return described
}

// Approve approves the pending requests that the inventory's nodes have filed for themselves, by the rules of
// the upgrade, and waits until they are signed. It takes no lock: certificates also end during a long run,
// and an approval holds only for the very request that was checked.
func (c *Client) Approve(ctx context.Context, options ApproveOptions) (*Approval, error) {
	s := c.newSession(false)
	defer s.close()
	g, api, err := s.quick(ctx, observe.IfRequests)
	if err != nil {
		return nil, err
	}
	a := &Approval{APIVersion: diag.APIVersion, Kind: "Approval", Cluster: s.identity(g.Cluster), Approved: []CertificateRequest{}}
	if g.API == nil {
		a.Findings = s.applyWaivers(checks.NoAPI(g).Block())
		return a, nil
	}
	vetted, findings := checks.Renewals(g, s.observer.Claimants(ctx, g), s.limited)
	a.Findings = s.applyWaivers(findings.Block())
	if len(vetted) == 0 || ctx.Err() != nil {
		return a, ctx.Err()
	}
	a.Approved = describeRequests(vetted)
	if options.Confirm != nil {
		if err := options.Confirm(a); err != nil {
			return nil, err
		}
	}
	api.AllowWrites()
	approved, failures := approveAll(ctx, api, vetted)
	failures = append(failures, awaitSigned(ctx, api, approved, cmp.Or(options.WaitTimeout, DefaultWaitTimeout))...)
	a.Approved, a.Findings = describeRequests(approved), s.applyWaivers(slices.Concat(findings, failures).Block())
	return a, nil
}

func approveAll(ctx context.Context, api *kube.Client, vetted []kube.SigningRequest) (approved []kube.SigningRequest, failures diag.Findings) {
	results := make([]error, len(vetted))
	var group errgroup.Group
	group.SetLimit(4)
	for i := range vetted {
		group.Go(func() error { results[i] = approveOne(ctx, api, &vetted[i]); return nil })
	}
	_ = group.Wait() // each keeps its own result
	for i, err := range results {
		if err == nil {
			approved = append(approved, vetted[i])
		} else {
			failures = append(failures, diag.Finding{Check: "approval", Severity: diag.Error, Message: fmt.Sprintf("%s was not approved: %v", vetted[i].Metadata.Name, err), Fix: "run okdup approve again"})
		}
	}
	return approved, failures
}

// approveOne is content if somebody else has approved the same request meanwhile.
func approveOne(ctx context.Context, api *kube.Client, vetted *kube.SigningRequest) error {
	err := api.Approve(ctx, vetted)
	if err == nil {
		return nil
	}
	now, _ := kube.Find[kube.SigningRequest](ctx, api, kube.SigningRequests.Ref("", vetted.Metadata.Name).Path()) // the first failure says more
	if now != nil && now.Metadata.UID == vetted.Metadata.UID && now.Status.Conditions.Get("Approved").Type != "" {
		return nil
	}
	return err
}

func awaitSigned(ctx context.Context, api *kube.Client, approved []kube.SigningRequest, patience time.Duration) diag.Findings {
	ours := map[string]bool{}
	for _, r := range approved {
		ours[r.Metadata.UID] = true
	}
	if len(ours) == 0 {
		return nil
	}
	err := looking.For(ctx, patience, func() error {
		requests, err := kube.List[kube.SigningRequest](ctx, api, kube.SigningRequests.In(""), nil)
		if i := slices.IndexFunc(requests, func(r kube.SigningRequest) bool { return ours[r.Metadata.UID] && r.Unsigned() }); i >= 0 {
			return errors.New("the controllers have not signed " + requests[i].Metadata.Name)
		}
		return err
	})
	if err != nil {
		return diag.Findings{{Check: "approval", Severity: diag.Error, Message: "the approvals are made, but " + err.Error(), Fix: "see with 'okdup status' whether the controllers run"}}
	}
	return nil
}
