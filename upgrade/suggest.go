package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Suggestion is node groups that keep what each node has, and the inventory with them.
type Suggestion struct {
	APIVersion string                `json:"apiVersion"`
	Kind       string                `json:"kind"`
	Groups     []nodegroup.Suggested `json:"groups"`
	// Files are those that change.
	Files []SuggestedFile `json:"files"`
	// ByHand says that some edits are only told, in the findings.
	ByHand   bool          `json:"byHand"`
	Findings diag.Findings `json:"findings"`
	// Inventory is the whole new text, with its secrets. It is empty unless the inventory is one file that is not encrypted.
	Inventory string `json:"-"`
}

// SuggestedFile is one file of the inventory. Diff is without secrets, and Text has them.
type SuggestedFile struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
	Text string `json:"-"`
}

// SuggestGroups reads the nodes, or if offline their 3.9 variables. It changes nothing. The error is
// a diag.Findings if no groups can be suggested.
func (c *Client) SuggestGroups(ctx context.Context, offline bool) (*Suggestion, error) {
	if offline {
		return c.offlineSession().suggest(presentNodes{}, nil)
	}
	s := c.newSession(false)
	defer s.close()
	cluster, unreadable, err := s.observe(ctx)
	if err != nil {
		return nil, err
	}
	if own := s.settings.Release; cluster != nil && own != release.Default {
		return nil, diag.Findings{{
			Check: "release", Severity: diag.Error, Blocking: true, Fix: "see how the groups differ from the inventory, with: okdup diff",
			Message: "the cluster runs " + own.Name + ", and groups are suggested only for the nodes of an upgrade from " + release.Oldest.Name,
		}}
	}
	if cluster == nil {
		return nil, s.applyWaivers(c.inventory.Findings(), unreadable)
	}
	for i, f := range unreadable {
		unreadable[i].Fix += "; or take the host to be as its variables say, with --skip-check " + f.Check
		unreadable[i].Blocking = false
	}
	if cluster.API == nil {
		unread := checks.APIUnread(cluster, "the Nodes' labels could not be read", "repair the masters first, or use --offline")
		unread.Blocking = true
		unreadable = append(unreadable, unread)
	}
	return s.suggest(present(cluster), unreadable)
}

func (s *session) suggest(seen presentNodes, unread diag.Findings) (*Suggestion, error) {
	groups, refused := nodegroup.Suggest(s.inventory, seen.live, seen.nodes)
	s.secrets.Add(slices.Concat(s.inventory.Secrets(), groups.Secrets)...)
	mistakes := slices.DeleteFunc(s.inventory.Findings(), func(f diag.Finding) bool { return f.Severity != diag.Error })
	findings := s.applyWaivers(mistakes, unread, refused.Block())
	if err := findings.Err(); err != nil {
		return nil, err
	}

	editor := s.inventory.Edit()
	groups.WriteTo(editor)
	findings = append(findings, settings.Modernise(editor, nodegroup.ReleaseOf(s.inventory), seen.names)...)
	byHand := editor.ByHand()
	if len(byHand) == 0 {
		findings = append(findings, s.stillRefused(editor.Result())...)
	}
	suggestion := &Suggestion{APIVersion: diag.APIVersion, Kind: "GroupSuggestion", Groups: groups.Groups, Files: []SuggestedFile{}, ByHand: len(byHand) > 0}
	suggestion.Findings = s.applyWaivers(findings, byHand)
	suggestion.Inventory, _ = editor.Text()
	for _, g := range suggestion.Groups {
		for i, label := range g.Labels {
			g.Labels[i] = s.secrets.Redact(label)
		}
	}
	files, err := s.editedFiles(editor)
	suggestion.Files = append(suggestion.Files, files...)
	return suggestion, err
}

func (s *session) editedFiles(editor *inventory.Editor) (files []SuggestedFile, _ error) {
	for _, file := range editor.Files() {
		diff, err := maskedDiff(file)
		if err != nil {
			return nil, err
		}
		files = append(files, SuggestedFile{Path: file.Path, Diff: s.secrets.Redact(diff), Text: file.After})
	}
	return files, nil
}

// maskedDiff masks the whole texts, since a hunk may begin inside a secret, but compares them
// unmasked, since a change may be in the hidden part of a line.
func maskedDiff(file inventory.EditedFile) (string, error) {
	plain := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	before, after := plain.Replace(file.Before), plain.Replace(file.After)
	diff, err := udiff.ToUnifiedDiff(file.Path, file.Path, before, udiff.Lines(before, after), 1)
	old, updated, added := strings.SplitAfter(secret.MaskInventory(before), "\n"), strings.SplitAfter(secret.MaskInventory(after), "\n"), 0
	for _, hunk := range diff.Hunks {
		at := hunk.FromLine - 1
		hunk.ToLine = hunk.FromLine + added
		for i, line := range hunk.Lines {
			if line.Kind == udiff.Insert {
				hunk.Lines[i].Content, added = updated[at+added], added+1
				continue
			}
			hunk.Lines[i].Content = old[at]
			at++
			if line.Kind == udiff.Delete {
				added--
			}
		}
	}
	return diff.String(), err
}

// presentNodes is keyed by host.
type presentNodes struct {
	live  nodegroup.Live
	nodes map[string]nodegroup.Node
	// names has the Nodes that 3.10 would not name so by itself.
	names map[string]string
}

func present(cluster *facts.Cluster) presentNodes {
	p := presentNodes{live: cluster.Live(), nodes: map[string]nodegroup.Node{}, names: map[string]string{}}
	for _, h := range cluster.Nodes() {
		p.nodes[h.Name] = cluster.Present(h)
		if h.NeedsNameOverride() {
			p.names[h.Name] = h.Kubelet.NodeName
		}
	}
	return p
}

// stillRefused warns of what an offline plan, or openshift-ansible, would refuse in the new inventory.
func (s *session) stillRefused(inv *inventory.Inventory) diag.Findings {
	_, findings := settings.Read(inv, inventory.Connection{}, nodegroup.ReleaseOf(inv))
	findings = inv.Conceal(append(findings, inv.Findings()...)).Waive(s.options.SkipChecks)
	findings = slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Severity != diag.Error && !settings.StopsAnsible(f) })
	for i, f := range findings {
		if f.Severity == diag.Error {
			findings[i].Severity, findings[i].Message = diag.Warning, "plan will refuse the new inventory: "+f.Message
		}
	}
	return findings
}
