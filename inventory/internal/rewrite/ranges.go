package rewrite

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/okdup/okdup/inventory/internal/hostrange"
)

// maxHosts is the most that an inventory may have.
const maxHosts = 50_000

// listing is a place where hosts are listed: a host line, or a key under hosts.
type listing struct {
	group, pattern string
	sets           func(name string) bool
}

// piece is a part of a listing's range, and the value that its hosts get. That is empty for none.
type piece struct{ pattern, value string }

// place chooses the listings that get the values, and cuts each into the fewest pieces. Those that set
// the variable already are all chosen, since they would contradict the others.
func (v HostValues) place(listings []listing) map[int][]piece {
	hosts, pieces, rank := make([][]string, len(listings)), make([][]piece, len(listings)), make([]int, len(listings))
	var order []int
	for i, l := range listings {
		hosts[i] = expand(l.pattern)
		values := make([]string, len(hosts[i]))
		for n, host := range hosts[i] {
			values[n] = v.ByHost[host]
		}
		if !slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			continue
		}
		pieces[i], order = split(l.pattern, values), append(order, i)
		// Two ranges in one pattern can spell a name twice.
		hosts[i] = slices.Compact(slices.Sorted(slices.Values(hosts[i])))
		for _, good := range []bool{l.sets(v.Name), len(pieces[i]) == 1, l.sets(v.Beside), l.group == v.Home} {
			if rank[i] *= 2; good {
				rank[i]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[b], rank[a]) })
	// All are chosen at first. Then, from the worst on, each goes whose hosts get their values elsewhere.
	chosen, places := map[int][]piece{}, map[string]int{}
	for _, i := range order {
		for _, host := range hosts[i] {
			places[host]++
		}
	}
	for _, i := range slices.Backward(order) {
		if listings[i].sets(v.Name) || slices.ContainsFunc(hosts[i], func(host string) bool { return v.ByHost[host] != "" && places[host] == 1 }) {
			chosen[i] = pieces[i]
			continue
		}
		for _, host := range hosts[i] {
			places[host]--
		}
	}
	return chosen
}

// expand is empty for what is no pattern.
func expand(pattern string) []string {
	hosts, _ := hostrange.Expand(pattern, maxHosts)
	return hosts.Names
}

var firstRange = regexp.MustCompile(`^([^\[]*)(\[(?:\d*|[A-Za-z]):(?:\d+|[A-Za-z])(:\d+)?\])(.*)$`)

// split cuts a pattern, whose hosts have these values, into the fewest pieces that keep their order.
func split(pattern string, values []string) []piece {
	if uniform(values) {
		return []piece{{pattern, values[0]}}
	}
	var pieces []piece
	match := firstRange.FindStringSubmatch(pattern)
	if match == nil {
		// A range of a rare form is written out.
		for i, host := range expand(pattern) {
			pieces = append(pieces, piece{host, values[i]})
		}
		return pieces
	}
	head, items, step, rest := match[1], expand(match[2]), match[3], match[4]
	each := len(values) / len(items)
	for first := 0; first < len(items); {
		last := first
		for last+1 < len(items) && uniform(values[last*each:(last+2)*each]) {
			last++
		}
		part := "[" + items[first] + ":" + items[last] + step + "]"
		if first == last {
			part = items[first]
		}
		pieces = append(pieces, split(head+part+rest, values[first*each:(last+1)*each])...)
		first = last + 1
	}
	return pieces
}

func uniform(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return value != values[0] })
}
