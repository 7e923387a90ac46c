package checks

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Renewing judges a renewal, or its rollback. What is down may be down for its certificates, unless all of those hold.
func Renewing(c *Checker, plan *renewal.Plan) {
	answered(c)
	c.holdingsRead(c.Answers.Holdings)
	c.Report(plan.Findings...)
	signingClock(c)
	c.podOutages(plan)
	if c.Journal.Open() || plan.Mends() {
		return
	}
	if len(plan.Restarts) > 0 || c.API == nil {
		etcdHealth(c)
		masterHealth(c)
	}
}

// Listing finds what a list of certificates lacks. apiErr is why it has none of the API's.
func Listing(cluster *facts.Cluster, stock *renewal.Stock, holdings *facts.Holdings, apiErr error) diag.Findings {
	c := &Checker{Input: Input{View: target.Target{}.On(cluster)}}
	c.holdingsRead(holdings)
	if apiErr != nil {
		c.Block("master-health", nil, "the certificates in the API's objects could not be read: "+apiErr.Error(), "if one in the list has ended: okdup certs renew")
	}
	for _, h := range cluster.Where(stock.Uncertified) {
		c.Block("certificate-missing", h, "the kubelet has no certificate of its own", "give it one: okdup certs renew")
	}
	return c.findings
}

func (c *Checker) holdingsRead(holdings *facts.Holdings) {
	WithAPI(nodesOutsideInventory)(c)
	if err := holdings.BrokersErr; err != nil {
		c.Warn("service-catalog", nil, "the service catalog does not list its brokers, which hold a CA: "+err.Error(), "once the catalog serves: okdup certs renew")
	}
	unread := holdings.Unread
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		c.Block("readiness", c.Host(name), "the host's certificates could not be read: "+unread[name].Error(), "repair that, and run the command again")
	}
}

func (c *Checker) podOutages(plan *renewal.Plan) {
	for _, addOn := range c.DeployedAddOns() {
		if addOn.Spec.Replicas == 1 && slices.Contains(plan.Workloads, addOn.Ref.Workload()) {
			c.Warn(Outage, nil, "the "+addOn.Kind+" "+addOn.Metadata.ID()+" has one pod, so it is down while that is replaced", planForOutage)
		}
	}
}

// signingClock matters because the dates of a new certificate come from this machine.
func signingClock(c *Checker) {
	for _, h := range c.Hosts {
		if vitals := c.Preflight.Vitals[h.Name]; vitals.Ahead.Abs()-vitals.Margin > certs.Backdating {
			c.Refuse("clock-skew", h, "the host's clock is about "+Days(vitals.Ahead.Abs())+" from this machine's, which dates the certificates", "set both right, with chronyd or ntpd")
		}
	}
}
