package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file judges how long the kubelets' certificates last.

// Day is 24 hours.
const Day = 24 * time.Hour

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Days spells a certificate's life in days, where it has several.
func Days(life time.Duration) string {
	if life < 2*Day {
		return life.Round(time.Minute).String()
	}
	return fmt.Sprintf("%d days", life.Round(Day)/Day)
}

// AutoApproved reports whether openshift-ansible's approver of certificate requests runs.
func AutoApproved(c *facts.Cluster) bool {
	return c.API != nil && slices.ContainsFunc(c.API.Pods, func(pod kube.Pod) bool { return pod.Controller().Name == "bootstrap-autoapprover" })
}

// ApproveRegularly allows for a kubelet that asks only in the last tenth of a certificate's life.
func ApproveRegularly(life time.Duration) string {
	if notice := life / 10; notice < 2*Day {
		return "run 'okdup approve --yes' every " + Days(notice/2)
	}
	return "run 'okdup approve --yes' daily"
}

// Renewal says what becomes of the certificates that the nodes have just been given.
func Renewal(c *facts.Cluster) string {
	var first facts.Certificate
	var holder string
	for _, h := range c.Nodes() {
		for _, certificate := range h.RotatedCertificates() {
			if holder == "" || certificate.End.Before(first.End) {
				first, holder = certificate, h.Name
			}
		}
	}
	if holder == "" {
		return ""
	}
	from, _ := first.RenewalWindow()
	notice := fmt.Sprintf("The first of the nodes' new certificates ends on %s, after %s, on %s. From %s the nodes ask for the next ones. ",
		date(first.End), Days(first.Lifetime()), holder, date(from))
	if AutoApproved(c) {
		return notice + "The auto-approver is running, and will answer them."
	}
	return notice + "Nothing approves those by itself, and a node whose certificate ends goes NotReady: " + ApproveRegularly(first.Lifetime()) + ", as from cron."
}

// ShortCertificates finds the kubelets whose certificates are far shorter than those that the masters sign now.
// Their renewals come long before the other nodes'.
func ShortCertificates(g *facts.Quick, now time.Time) diag.Findings {
	c := &Checker{}
	signed := facts.DefaultSigningDuration
	for _, master := range g.Masters() {
		signed = min(signed, master.ControlPlane.SigningDuration())
	}
	for _, h := range g.Hosts {
		short := slices.DeleteFunc(slices.Clone(g.CertificatesOf(h)), func(c facts.Certificate) bool {
			return !c.Rotated || c.Lifetime() > signed/2 || c.End.Before(now)
		})
		if len(short) == 0 {
			continue
		}
		first := slices.MinFunc(short, func(a, b facts.Certificate) int { return a.End.Compare(b.End) })
		from, to := first.RenewalWindow()
		c.Warn("short-certificates", h,
			fmt.Sprintf("the kubelet's certificates were signed for only %s, and end on %s; it asks for the next ones between %s and %s, and those last %s",
				Days(first.Lifetime()), date(first.End), date(from), date(to), Days(signed)),
			fmt.Sprintf("from %s on, %s until this finding is gone", date(from), ApproveRegularly(first.Lifetime())))
	}
	return c.findings
}
