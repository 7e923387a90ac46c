package upgrade

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/renewal"
)

// Certificates is what "okdup certs list" prints: each certificate that the cluster depends on.
type Certificates struct {
	// APIVersion is the format, which later releases only add to.
	APIVersion string `json:"apiVersion"`
	// Kind says which document this is.
	Kind string `json:"kind"`
	// Time is when the cluster was read, in UTC.
	Time    time.Time `json:"time"`
	Cluster Identity  `json:"cluster"`
	// Certificates has the one that ends soonest first.
	Certificates []Certificate `json:"certificates"`
	// Findings has an error for whatever could not be read, and for each kubelet that has no certificate.
	Findings diag.Findings `json:"findings"`
}

// The states of a certificate.
const (
	Valid = "valid"
	Due   = "due"
	Ended = "ended"
)

// Certificate is one certificate, wherever it is used.
type Certificate struct {
	// End is its last moment.
	End time.Time `json:"end"`
	// State is valid, due or ended.
	State string `json:"state"`
	// Subject is whom it is for.
	Subject string `json:"subject"`
	// Issuer is the CA that signed it.
	Issuer string `json:"issuer"`
	// Names lists its DNS names and addresses.
	Names []string `json:"names,omitempty"`
	// CA is true if it signs others.
	CA bool `json:"ca"`
	// Renewable is true if "okdup certs renew" can replace it; for a CA, with --ca.
	Renewable bool `json:"renewable"`
	// Stops lists what fails once it has ended.
	Stops []string `json:"stops"`
	// Places lists where it is used.
	Places []CertificatePlace `json:"places"`
}

// CertificatePlace is a file on a host, or an object.
type CertificatePlace struct {
	// Host is absent for an object.
	Host string `json:"host,omitempty"`
	// Path is the file, or the kind and name of the object.
	Path string `json:"path"`
}

// Certificates reads as much as answers, takes no lock and changes nothing. within is how long before its end a
// certificate is due; zero leaves that to the inventory.
func (c *Client) Certificates(ctx context.Context, within time.Duration) (*Certificates, error) {
	s := c.newSession(false)
	defer s.close()
	cluster, findings, err := s.observeAny(ctx)
	if err != nil {
		return nil, err
	}
	if cluster == nil || len(cluster.Masters()) == 0 {
		return nil, s.applyWaivers(findings)
	}
	list := &Certificates{APIVersion: diag.APIVersion, Kind: "Certificates", Time: time.Now().UTC().Truncate(time.Second), Cluster: s.identity(cluster)}
	holdings, err := s.observer.Holdings(ctx, cluster)
	stock := renewal.Take(cluster, holdings)
	list.Certificates = describeCertificates(stock, list.Time, cmp.Or(within, s.settings.ExpiryNotice))
	list.Findings = s.applyWaivers(findings, checks.Listing(cluster, stock, holdings, cmp.Or(cluster.APIErr, err)))
	return list, ctx.Err()
}

func describeCertificates(stock *renewal.Stock, now time.Time, within time.Duration) []Certificate {
	all := []Certificate{}
	for _, lineage := range stock.Lineages {
		index := map[string]int{}
		for _, used := range lineage.Used() {
			at, seen := index[string(used.Raw)]
			if !seen {
				at, index[string(used.Raw)] = len(all), len(all)
				all = append(all, Certificate{
					End: used.NotAfter.UTC(), State: stateOf(used.NotAfter, now, within), Subject: used.Subject.String(), Issuer: used.Issuer.String(),
					Names: certs.Names(used.Certificate), CA: used.IsCA, Renewable: lineage.Signer != nil,
				})
			}
			all[at].Places = append(all[at].Places, CertificatePlace{Host: used.HostName(), Path: used.Place()})
			if !slices.Contains(all[at].Stops, used.Stops) {
				all[at].Stops = append(all[at].Stops, used.Stops)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Certificate) int { return a.End.Compare(b.End) })
	return all
}

func stateOf(end, now time.Time, within time.Duration) string {
	switch {
	case end.Before(now):
		return Ended
	case end.Before(now.Add(within)):
		return Due
	}
	return Valid
}

// RenewOptions shape one run of Renew.
type RenewOptions struct {
	RunOptions
	// All renews every leaf, and CA extends every CA, whether it is due or not.
	All, CA bool
	// Within is as in Certificates.
	Within time.Duration
}

func (o RenewOptions) command() command {
	return command{kind: operation.Renew, renewal: renewal.Request{All: o.All, CA: o.CA, Within: o.Within}}
}

// PlanRenewal is Plan for what Renew would do.
func (c *Client) PlanRenewal(ctx context.Context, options RenewOptions) (*Plan, error) {
	return c.planOf(ctx, options.command())
}

// Renew gives certificates a later end, and restarts what reads them. Its results are as Rollback's.
func (c *Client) Renew(ctx context.Context, options RenewOptions) (*Outcome, error) {
	return c.newRun(options.command(), options.RunOptions).toEnd(ctx, "certs renew")
}
