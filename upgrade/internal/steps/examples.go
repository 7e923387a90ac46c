package steps

import (
	"encoding/json"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const savedTemplates = host.StateDir + "/templates-before.yaml"

// SaveTemplates saves the templates before the defaults replace them, since hand-edited ones cannot be told from stock ones.
var SaveTemplates = Step{Name: "save-templates", Title: "Save the templates that the defaults replace", Recorded: true, ReadsAPI: true,
	Expected: func(options Options) bool { return len(options.Examples.Templates) > 0 },
	Changes: func(in Input) ([]change.Change, error) {
		loading, err := LoadTemplates.Changes(in)
		replaces := func(c change.Change) bool { return c.Describe().Action == "replace" }
		if in.StepDone || !slices.ContainsFunc(loading, replaces) {
			return nil, err
		}
		export := facts.OC("get", "templates", "-n", facts.ExamplesNamespace, "-o", "yaml")
		return []change.Change{change.SaveOutput{Path: savedTemplates, Args: export}}, nil
	},
}

var LoadTemplates = Step{Name: "templates", Title: "Load the default templates", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		var changes []change.Change
		for _, template := range in.Examples.Templates {
			ref := kube.Templates.Ref(facts.ExamplesNamespace, template.Name)
			var live kube.Meta
			if i := slices.IndexFunc(in.API.Templates, func(o kube.Object) bool { return o.Metadata.Name == template.Name }); i >= 0 {
				live = in.API.Templates[i].Metadata
			}
			if live.Annotations[examples.DigestAnnotation] == template.Digest {
				continue
			}
			object, err := json.Marshal(template.Object(ref.Namespace, live.ResourceVersion))
			if err != nil {
				return nil, err
			}
			sealed, err := examples.Seal(object)
			if err != nil {
				return nil, err
			}
			if live.Name == "" {
				changes = append(changes, change.CreateObject{Ref: ref, JSON: sealed, Content: object})
			} else {
				changes = append(changes, change.ReplaceObject{Ref: ref, JSON: sealed, Edits: []string{"content " + template.Digest}})
			}
		}
		return changes, nil
	},
}

// IfExamplesAsked runs a step only if the operator has named a folder of templates.
func IfExamplesAsked(step Step) Step {
	return If(func(in Input) bool { return in.Examples.Asked }, step)
}
