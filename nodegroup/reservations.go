package nodegroup

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// CheckReservation is the check of what kube-reserved and system-reserved keep from the pods.
const CheckReservation = "reservation"

// plausible bounds a reservation on any machine. Outside it lies a wrong or a missing unit.
var plausible = map[string]struct {
	least, most float64
	span, fix   string
}{
	"cpu":               {0, 64, "up to 64 cores", "write thousandths of a core with m, as in cpu=500m"},
	"memory":            {1e6, 1 << 40, "1M to 1Ti", "give the unit, as in memory=512Mi; a bare number is bytes, and m is thousandths of a byte"},
	"ephemeral-storage": {1e6, 1 << 44, "1M to 16Ti", "give the unit, as in ephemeral-storage=1Gi; a bare number is bytes, and m is thousandths of a byte"},
}

// checkReservations refuses amounts that the kubelet can parse, and that nobody means.
func (s *Set) checkReservations(g *group) diag.Findings {
	var findings diag.Findings
	for _, r := range nodeconfig.Reservations(g.config) {
		bounds, known := plausible[r.Resource]
		amount := r.Amount.AsApproximateFloat64()
		if known && amount != 0 && (amount < bounds.least || amount > bounds.most) {
			message := fmt.Sprintf("%s has %s=%s, and a plausible reservation is %s", r.Flag, r.Resource, r.Written, bounds.span)
			findings = append(findings, s.about(g.name, CheckReservation, diag.Error, message, bounds.fix))
		}
	}
	return findings
}
