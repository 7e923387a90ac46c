package engine

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// queue hands out turns in order. It skips those that would take more of a facts.DisruptionDomain out of service than that can spare.
type queue struct {
	waiting []int
	claims  []facts.Claims
	out     facts.Claims
	// interrupted is how many of the first turns an earlier run began. Their nodes may be out of service.
	interrupted int
	// renew, unless it is nil, reads a turn's claims again just before it starts.
	renew func(turn int) facts.Claims
}

// newQueue makes one turn for each element of claims, which may be nil.
func newQueue(claims []facts.Claims) *queue {
	q := &queue{claims: claims, out: facts.Claims{}}
	for turn := range claims {
		q.waiting = append(q.waiting, turn)
	}
	return q
}

// stageQueue makes a stage's queue. hosts must be in the order of Job.turns, with the interrupted ones first.
func stageQueue(c *target.View, shares *facts.DisruptionDomains, stage steps.Stage, hosts []*facts.Host) *queue {
	q := newQueue(claimsOf(shares, hosts))
	for q.interrupted < len(hosts) && stage.InTurn(c, hosts[q.interrupted]) {
		q.interrupted++
	}
	taking := map[string]bool{}
	for _, h := range hosts {
		taking[h.Name] = true
	}
	// The shares count a node that okdup has cordoned as in service. Correct that for those that have no turn here.
	for _, h := range c.Nodes() {
		if h.Worker() && !taking[h.Name] && c.Journal.Has(journal.Cordoned, "", h.Kubelet.NodeName) {
			staysOut(shares.With(h, nil))
		}
	}
	return q
}

// staysOut lowers what each share can spare by the claims of a node that stays out of service.
func staysOut(claims facts.Claims) {
	for share, parts := range claims {
		share.Spare -= parts
	}
}

func (q *queue) fresh(turn int) bool { return turn >= q.interrupted }

// dropFresh leaves only the interrupted turns.
func (q *queue) dropFresh() { q.waiting = slices.DeleteFunc(q.waiting, q.fresh) }

// next finds the first turn that can start.
func (q *queue) next() (turn int, found bool) {
	for _, turn := range q.waiting {
		// Interrupted turns start first: until then, neither the window nor the shares count their nodes as out.
		if q.fresh(turn) && !q.fresh(q.waiting[0]) {
			break
		}
		if !q.fits(turn) {
			continue
		}
		if q.renew != nil {
			q.claims[turn] = q.renew(turn)
		}
		if q.fits(turn) {
			return turn, true
		}
	}
	return 0, false
}

// fits reports whether every share can spare a turn's node. A share with nothing out always can, however much
// of it the node holds, since the drain goes pod by pod.
func (q *queue) fits(turn int) bool {
	for share, parts := range q.claims[turn] {
		if out := q.out[share]; out > 0 && out+parts > share.Spare {
			return false
		}
	}
	return true
}

func (q *queue) start(turn int) {
	i := slices.Index(q.waiting, turn)
	q.waiting = slices.Delete(q.waiting, i, i+1)
	for share, parts := range q.claims[turn] {
		q.out[share] += parts
	}
}

// finish releases the claims of a node that is back in service.
func (q *queue) finish(turn int) {
	for share, parts := range q.claims[turn] {
		q.out[share] -= parts
	}
}

func (q *queue) fragile(turn int) bool {
	for share := range q.claims[turn] {
		if share.Fragile {
			return true
		}
	}
	return false
}

// Schedule is what a rolling stage would do if every node took equally long and no pod moved.
type Schedule struct {
	Order []string
	// Apart names the shares that may hold a node back.
	Apart []string
}

// Expect works out the Schedule of the stage at a position, from the job's forecast and the window's size.
func (j Job) Expect(c *target.View, forecast []Work, position, size int) Schedule {
	busy := map[string]bool{}
	for _, work := range forecast {
		busy[work.Host] = busy[work.Host] || work.Position == position
	}
	hosts := slices.DeleteFunc(j.turns(j.Procedure[position], c), func(h *facts.Host) bool { return !busy[h.Name] })
	q := stageQueue(c, c.DisruptionDomains(), j.Procedure[position], hosts)
	schedule := Schedule{Apart: limitingShares(q.claims, size)}
	for room := 1; len(q.waiting) > 0; room = size {
		for range room {
			if turn, found := q.next(); found {
				q.start(turn)
				schedule.Order = append(schedule.Order, hosts[turn].Name)
			}
		}
		clear(q.out)
	}
	return schedule
}

func claimsOf(shares *facts.DisruptionDomains, hosts []*facts.Host) []facts.Claims {
	claims := make([]facts.Claims, len(hosts))
	for i, h := range hosts {
		claims[i] = shares.Of(h)
	}
	return claims
}

// limitingShares names the shares of which a full window could take out more than they can spare.
func limitingShares(all []facts.Claims, size int) []string {
	holders := map[*facts.DisruptionDomain][]int{}
	for _, claims := range all {
		for share, parts := range claims {
			holders[share] = append(holders[share], parts)
		}
	}
	var names []string
	for share, parts := range holders {
		slices.Sort(parts)
		most := 0
		for _, n := range parts[max(0, len(parts)-size):] {
			most += n
		}
		if len(parts) > 1 && most > share.Spare {
			names = append(names, share.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
