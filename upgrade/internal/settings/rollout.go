package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// defaultDrainTimeout stands in for openshift-ansible's "no limit": every wait has a deadline.
const defaultDrainTimeout = 30 * time.Minute

// Rollout shapes the nodes phase.
type Rollout struct {
	serial  int
	percent bool

	MaxFailPercent int
	// Selector picks the workers by their Node's labels; nil picks all.
	Selector     labels.Selector
	SelectorAt   inventory.Position
	DrainTimeout time.Duration
	// drainTimeoutSet is true if the inventory gives the DrainTimeout.
	drainTimeoutSet bool
}

// Window is how many of so many workers may be out of service at once.
func (r Rollout) Window(workers int) int {
	if r.percent {
		return max(1, workers*r.serial/100)
	}
	return max(1, min(r.serial, workers))
}

// SetWindow takes the value of --max-unavailable.
func (r *Rollout) SetWindow(text string) diag.Findings {
	number, percent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || percent && n > 100 {
		return diag.Findings{{
			Check: "setting", Severity: diag.Error, Message: fmt.Sprintf("--max-unavailable is %q", text),
			Fix: "give a count such as 2, or a percentage such as 20%",
		}}
	}
	r.serial, r.percent = n, percent
	return nil
}

// LimitWaits takes the value of --wait-timeout. A shorter limit in the inventory still holds.
func (s *Settings) LimitWaits(limit time.Duration) {
	if !s.Rollout.drainTimeoutSet || limit < s.Rollout.DrainTimeout {
		s.Rollout.DrainTimeout = limit
	}
	s.AddOns.HealTimeout = min(s.AddOns.HealTimeout, limit)
}

func (r *reader) rollout(first *inventory.Host) Rollout {
	const prefix = "openshift_upgrade_nodes_"
	number := func(name, fallback string, least, most int, want string) int {
		text := first.String(prefix+name, fallback)
		n, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
		badPercentage := strings.HasSuffix(text, "%") && (n > 100 || name == "drain_timeout")
		if err != nil || n < least || n > most || badPercentage {
			r.refuse("setting", first.Where(prefix+name), fmt.Sprintf("%s is %q", prefix+name, text), "set it to "+want)
			return least
		}
		return n
	}
	rollout := Rollout{
		serial:         number("serial", "1", 1, math.MaxInt32, "a count such as 2, or a percentage such as 20%"),
		percent:        strings.HasSuffix(first.String(prefix+"serial", ""), "%"),
		MaxFailPercent: number("max_fail_percentage", "0", 0, 100, "a number from 0 to 100"),
		DrainTimeout:   time.Duration(number("drain_timeout", "0", 0, math.MaxInt32, "a number of seconds")) * time.Second,
		SelectorAt:     first.Where(prefix + "label"),
	}
	rollout.drainTimeoutSet = rollout.DrainTimeout > 0
	if !rollout.drainTimeoutSet {
		rollout.DrainTimeout = defaultDrainTimeout
	}
	if text := first.String(prefix+"label", ""); text != "" {
		selector, err := labels.Parse(text)
		if err != nil {
			r.refuse("setting", rollout.SelectorAt, fmt.Sprintf("%slabel is not a label selector: %v", prefix, err), "write it as KEY=VALUE")
		}
		rollout.Selector = selector
	}
	return rollout
}
