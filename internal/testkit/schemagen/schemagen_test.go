package schemagen

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/explain"
)

func generator() *Generator { return &Generator{Module: "github.com/okdup/okdup", Root: "../../.."} }

func TestAFieldAddedSinceTheReleaseIsNotRequired(t *testing.T) {
	s, err := generator().Generate(reflect.TypeFor[diag.Finding](), &explain.Schema{Required: []string{"check", "host"}})
	if err != nil || !slices.Equal(s.Required, []string{"check"}) {
		t.Errorf("required: %v, %v", s.Required, err)
	}
}

func TestWhatCannotBeDescribedIsRefused(t *testing.T) {
	type loose struct {
		Anything any    `json:"anything"`
		Next     *loose `json:"next"`
		Untagged int
	}
	_, err := generator().Generate(reflect.TypeFor[loose](), nil)
	for _, want := range []string{"use a real type", "holds itself", "Untagged has no name", "Anything needs a comment"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
