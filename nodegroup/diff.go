package nodegroup

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// Diff is the unified diff of two configuration files, or "" if they are equal as data. Key order,
// quoting and comments do not count, and values that may be credentials are hidden. An empty text is
// a file that does not exist. Text that is not a YAML map is compared as it stands.
func Diff(oldName, newName, oldYAML, newYAML string) string {
	before, _ := nodeconfig.Parse(oldYAML)
	oldText, newText := normalised(oldYAML, before), normalised(newYAML, before)
	return udiff.Unified(oldName, newName, oldText, newText)
}

func normalised(text string, before pyvalue.Value) string {
	document, err := nodeconfig.Parse(text)
	switch {
	case err != nil:
		return secret.Mask(strings.TrimSuffix(text, "\n")) + "\n"
	case document.Len() == 0:
		return ""
	}
	return nodeconfig.Format(hideSecrets(document, before))
}

// hideSecrets still shows whether a secret differs from the one before.
func hideSecrets(document, before pyvalue.Value) pyvalue.Value {
	if document.Kind() != pyvalue.Dict {
		return document
	}
	entries := document.Entries()
	for i, e := range entries {
		old, _ := before.Lookup(e.Key)
		switch {
		case !nodeconfig.IsSecret(e.Key.String()):
			entries[i].Value = hideSecrets(e.Value, old)
		case nodeconfig.Format(e.Value) == nodeconfig.Format(old):
			entries[i].Value = pyvalue.NewString("(hidden)")
		default:
			entries[i].Value = pyvalue.NewString("(hidden, new)")
		}
	}
	return pyvalue.NewDict(entries...)
}
