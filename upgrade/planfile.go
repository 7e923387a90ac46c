package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
)

const planKind = "Plan"

// Save writes the plan to a private file, replacing any earlier one in one step.
func (p *Plan) Save(path string) error {
	saved := *p
	saved.Diffs, saved.Steps = nil, slices.Clone(p.Steps)
	if p.Then != nil {
		then := *p.Then
		then.Diffs, saved.Then = nil, &then
	}
	for i := range saved.Steps {
		saved.Steps[i].Work = slices.Clone(saved.Steps[i].Work)
		for j := range saved.Steps[i].Work {
			work := &saved.Steps[i].Work[j]
			work.Changes = slices.Clone(work.Changes)
			for k := range work.Changes {
				work.Changes[k].Diff = ""
			}
		}
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(saved); err != nil {
		return err
	}
	return localfile.Replace(path, content.Bytes())
}

// LoadPlan reads a saved plan. Its error is a diag.Findings.
func LoadPlan(path string) (*Plan, error) {
	const again = "make a new one: okdup plan -i INVENTORY"
	refuse := func(line int, message, fix string) (*Plan, error) {
		return nil, diag.Findings{{Check: "plan-file", Severity: diag.Error, File: path, Line: line, Message: message, Fix: fix}}
	}
	plan := &Plan{}
	switch line, err := localfile.ReadDocument(path, planKind, diag.APIVersion, plan); {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(0, "there is no saved plan", "make one with 'okdup plan -i INVENTORY', or plan and apply in one go with 'okdup apply -i INVENTORY'")
	case errors.Is(err, localfile.ErrOtherFormat):
		return refuse(0, "the plan "+err.Error(), "use the okdup that made it, or "+again)
	case err != nil:
		return refuse(line, "the plan "+err.Error(), again)
	case plan.Offline:
		return refuse(0, "the plan was made with --offline, so it has not seen the cluster", again)
	case plan.Findings.Err() != nil:
		return refuse(0, "the plan has errors", "correct them, then "+again)
	case plan.Cluster.CA == "" || plan.Request.Inventory == "":
		return refuse(0, "the plan is damaged: it names no cluster or no inventory", again)
	}
	return plan, nil
}
