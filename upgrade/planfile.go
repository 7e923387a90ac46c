package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
)

const (
	planKind    = "Plan"
	largestPlan = 256 << 20
)

// Save writes the plan to a private file, replacing any earlier one in one step.
func (p *Plan) Save(path string) error {
	saved := *p
	saved.Diffs, saved.Steps = nil, slices.Clone(p.Steps)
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
	content, err := localfile.ReadText(path, largestPlan)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(0, "there is no saved plan", "make one with 'okdup plan -i INVENTORY', or plan and apply in one go with 'okdup apply -i INVENTORY'")
	} else if err != nil {
		return refuse(0, "the plan cannot be read: "+reason(err), again)
	}
	var head struct{ APIVersion, Kind string }
	plan := &Plan{}
	if err = json.Unmarshal(content, &head); err == nil && head.Kind == planKind && head.APIVersion == diag.APIVersion {
		err = json.Unmarshal(content, plan)
	}
	switch {
	case err != nil:
		return refuse(lineOf(content, err), "the plan is damaged: "+err.Error(), again)
	case head.Kind != planKind:
		return refuse(0, "the file is not a plan of okdup", again)
	case head.APIVersion != diag.APIVersion:
		return refuse(0, fmt.Sprintf("the plan has the format %q, and this okdup reads %s", head.APIVersion, diag.APIVersion), "use the okdup that made it, or "+again)
	case plan.Offline:
		return refuse(0, "the plan was made with --offline, so it has not seen the cluster", again)
	case plan.Findings.Err() != nil:
		return refuse(0, "the plan has errors", "correct them, then "+again)
	case plan.Cluster.CA == "" || plan.Request.Inventory == "":
		return refuse(0, "the plan is damaged: it names no cluster or no inventory", again)
	}
	return plan, nil
}

func reason(err error) string {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}

func lineOf(content []byte, err error) int {
	offset := int64(0)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	return 1 + bytes.Count(content[:min(offset, int64(len(content)))], []byte("\n"))
}
