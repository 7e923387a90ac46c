package facts

import "github.com/okdup/okdup/internal/kube"

// NewerField is something that people have set, and that the release before cannot keep.
type NewerField struct {
	Object kube.Ref
	// Field is its path in the object. It is empty if the older release lacks the whole kind.
	Field string
	// Effect says what the older release does with it.
	Effect string
}

func (f NewerField) String() string {
	if f.Field == "" {
		return f.Object.String() + ": " + f.Effect
	}
	return f.Object.String() + ", " + f.Field + ": " + f.Effect
}
