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

const oneDay = 24 * time.Hour

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// span spells a certificate's life in days, where it has several.
func span(life time.Duration) string {
	if life < 2*oneDay {
		return life.Round(time.Minute).String()
	}
	return fmt.Sprintf("%d days", life.Round(oneDay)/oneDay)
}

func autoApproved(c *facts.Cluster) bool {
	return c.API != nil && slices.ContainsFunc(c.API.Pods, func(pod kube.Pod) bool { return pod.Controller().Name == "bootstrap-autoapprover" })
}

// approveRegularly allows for a kubelet that asks only in the last tenth of a certificate's life.
func approveRegularly(life time.Duration) string {
	if notice := life / 10; notice < 2*oneDay {
		return "run 'okdup approve --yes' every " + span(notice/2)
	}
	return "run 'okdup approve --yes' daily"
}

// signingDuration reports a site's own short duration, which the upgrade keeps. No kubelet depended on it at 3.9.
func signingDuration(j *judge) {
	if autoApproved(j.Cluster) {
		return
	}
	for _, h := range j.masters {
		life := h.ControlPlane.SigningDuration()
		message := fmt.Sprintf("%s is set, so the nodes' certificates will last only %s", facts.SigningDurationKey, span(life))
		fix := "take it out of " + facts.MasterConfig
		if life <= oneDay {
			j.hinder("signing-duration", h, message+", and could end during the upgrade", fix)
		} else if life < facts.DefaultSigningDuration {
			j.warn("signing-duration", h, message, fix+"; or from the upgrade on, "+approveRegularly(life))
		}
	}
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
		date(first.End), span(first.Lifetime()), holder, date(from))
	if autoApproved(c) {
		return notice + "The auto-approver is running, and will answer them."
	}
	return notice + "Nothing approves those by itself, and a node whose certificate ends goes NotReady: " + approveRegularly(first.Lifetime()) + ", as from cron."
}

// ShortCertificates finds the kubelets whose certificates are far shorter than those that the masters sign now.
// Their renewals come long before the other nodes'.
func ShortCertificates(g *facts.Glance, now time.Time) diag.Findings {
	j := &judge{}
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
		j.warn("short-certificates", h,
			fmt.Sprintf("the kubelet's certificates were signed for only %s, and end on %s; it asks for the next ones between %s and %s, and those last %s",
				span(first.Lifetime()), date(first.End), date(from), date(to), span(signed)),
			fmt.Sprintf("from %s on, %s until this finding is gone", date(from), approveRegularly(first.Lifetime())))
	}
	return j.findings
}
