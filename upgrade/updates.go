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

// Candidate is a build that some node's repositories have, or a later release if they have none of it.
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
	versions := slices.DeleteFunc(slices.Collect(maps.Keys(offeredTo)), func(build string) bool { return build == "" || release.CompareBuilds(build, u.Version) <= 0 })
	for _, later := range releasesAfter(release.Of(u.Version)) {
		if !slices.ContainsFunc(versions, func(build string) bool { return release.NameOf(build) == later }) {
			versions = append(versions, later)
		}
	}
	slices.SortFunc(versions, compareBuilds)
	for _, version := range versions {
		update := u.wayTo(version, newest)
		update.Version, update.Offered = version, offeredTo[version]
		if update.Offered > 0 && update.Offered < u.Asked && update.Command != "" {
			update.Note = "first give every node a repository that has it"
		}
		u.Updates = append(u.Updates, update)
	}
}

// wayTo has the command and the note for a build, or a bare release.
func (u *Updates) wayTo(version, newest string) (way Candidate) {
	now, to := release.Of(u.Version), release.Of(version)
	switch {
	case version == nextMajor:
		way.Note = "there is no upgrade in place: workloads move to a new cluster"
	case now == nil || to == nil:
		way.Note = "okdup cannot take " + release.NameOf(u.Version) + " to " + release.NameOf(version) + "; openshift-ansible can, one release at a time"
	case to == release.Oldest:
		way.Note = "okdup cannot update within " + to.Name + "; openshift-ansible " + to.Name + " can"
	case release.CompareBuilds(version, newest) < 0:
		way.Note = "some nodes are past it"
	case now == release.Oldest && version == release.Default.Name:
		way.Command = "okdup plan"
	case now == release.Oldest && to == release.Default:
		way.Command = "okdup plan -e openshift_pkg_version=-" + version
	default:
		way.Command = "okdup plan --to " + version
	}
	if way.Command != "" && version == to.Name {
		way.Note = "it adds the repository, and says whether that works"
	}
	return way
}

// nextMajor follows the table's last release.
const nextMajor = "4"

// releasesAfter is empty for a release that the table lacks.
func releasesAfter(now *release.Release) (names []string) {
	if now == nil {
		return nil
	}
	if now.Next() == nil {
		return []string{nextMajor}
	}
	for later := now.Next(); later != nil; later = later.Next() {
		names = append(names, later.Name)
	}
	return names
}
