package steps

import (
	"encoding/json"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

var exampleTemplates = Step{Name: "templates", Title: "Load the default templates", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Upgrading() && !in.Examples.Asked {
			return nil, nil
		}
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
			if live.Name == "" {
				changes = append(changes, change.CreateObject{Ref: ref, JSON: object})
			} else {
				changes = append(changes, change.ReplaceObject{Ref: ref, JSON: object, Edits: []string{"content " + template.Digest}})
			}
		}
		return changes, nil
	},
}
