package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// Updates is what a cluster can move to. The list may be short of some if Findings holds an error.
type Updates struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Cluster    Identity `json:"cluster"`
	// Version is the oldest build that a node has.
	Version string `json:"version"`
	// Asked counts the nodes whose repositories answered.
	Asked int `json:"asked"`
	// Updates goes from the oldest to the newest.
	Updates  []Candidate   `json:"updates"`
	Findings diag.Findings `json:"findings"`
}

// Candidate is a build that some node's repositories have, or the next release if they have none of it.
type Candidate struct {
	Version string `json:"version"`
	// Offered counts the nodes that have the build or can get it.
	Offered int `json:"offered"`
	// Command plans the move. It is empty if okdup cannot make it, and then Note says why.
	Command string `json:"command,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Updates asks yum on the nodes that the request chooses. It changes nothing but yum's cache.
func (c *Client) Updates(ctx context.Context) (*Updates, error) {
	s := c.newSession(false)
	defer s.close()
	g, _, err := s.quick(ctx, observe.AllWorkers)
	if err != nil {
		return nil, err
	}
	u := &Updates{APIVersion: diag.APIVersion, Kind: "Updates", Cluster: s.identity(g.Cluster), Updates: []Candidate{}}
	findings := s.aboutLimited(checks.Unread(g))
	installed := slices.SortedFunc(maps.Keys(g.Builds()), compareBuilds)
	if len(installed) == 0 {
		u.Findings = s.applyWaivers(checks.Unread(g).Block())
		return u, nil
	}
	u.Version = installed[0]

	asked := g.Where(func(h *facts.Host) bool { return h.Node && s.limited(h) })
	offers, offeredTo := s.observer.Offers(ctx, asked), map[string]int{}
	for _, h := range asked {
		if err := offers[h.Name].Err; err != nil {
			findings = append(findings, diag.Finding{Check: "repositories", Severity: diag.Error, Host: h.Name, Message: "yum fails: " + err.Error(), Fix: "mend or disable that repository"})
			continue
		}
		builds := map[string]bool{h.Build(): true}
		for _, offered := range offers[h.Name].Builds {
			builds[offered.Build()] = true
		}
		for build := range builds {
			offeredTo[build]++
		}
		u.Asked++
	}
	u.list(offeredTo, installed[len(installed)-1])
	if g.Journal.Open() {
		findings = append(findings, diag.Finding{Check: "unfinished", Severity: diag.Warning, Message: "a change is unfinished, and comes before any other", Fix: "see it with: okdup status"})
	}
	u.Findings = s.applyWaivers(findings.Block())
	return u, ctx.Err()
}

// list takes the number of nodes that each build is offered to, and the newest that any node has.
func (u *Updates) list(offeredTo map[string]int, newest string) {
	now := release.NameOf(u.Version)
	versions := slices.DeleteFunc(slices.Collect(maps.Keys(offeredTo)), func(build string) bool { return build == "" || release.CompareBuilds(build, u.Version) <= 0 })
	next := nextAfter(release.Of(u.Version))
	if next != "" && !slices.ContainsFunc(versions, func(build string) bool { return release.NameOf(build) == next }) {
		versions = append(versions, next)
	}
	slices.SortFunc(versions, compareBuilds)
	for _, version := range versions {
		update := Candidate{Version: version, Offered: offeredTo[version]}
		switch to := release.NameOf(version); {
		case version == nextMajor:
			update.Note = "there is no upgrade in place: workloads move to a new cluster"
		case now == release.Oldest.Name && version == release.Default.Name:
			update.Command, update.Note = "okdup plan", "it adds the repository, and says whether that works"
		case to == now && to != release.Default.Name:
			update.Note = "okdup cannot update within " + now + "; openshift-ansible " + now + " can"
		case to != release.Default.Name || now != release.Oldest.Name && now != release.Default.Name:
			update.Note = "okdup cannot upgrade " + now + " to " + to + "; openshift-ansible can, one release at a time"
		case release.CompareBuilds(version, newest) < 0 && release.NameOf(newest) == to:
			update.Note = "some nodes are past it"
		case now == release.Oldest.Name:
			update.Command = "okdup plan -e openshift_pkg_version=-" + version
		default:
			update.Command = "okdup plan --to " + version
		}
		if update.Offered > 0 && update.Offered < u.Asked && update.Command != "" {
			update.Note = "first give every node a repository that has it"
		}
		u.Updates = append(u.Updates, update)
	}
}

// nextMajor follows the table's last release.
const nextMajor = "4"

// nextAfter is empty for a release that the table lacks.
func nextAfter(now *release.Release) string {
	switch {
	case now == nil:
		return ""
	case now.Next() == nil:
		return nextMajor
	}
	return now.Next().Name
}
