package report

import (
	"io"
	"testing"
)

func TestSuggestedCommandsAreAimed(t *testing.T) {
	style := StyleOf(Aimed{Writer: io.Discard, Flags: "--lab L"})
	for text, want := range map[string]string{
		"Next: okdup nodes replace m1\nNext: okdup nodes replace m2\n": "Next: okdup nodes replace m1 --lab L\nNext: okdup nodes replace m2 --lab L\n",
		"if so: okdup restore --from-member, or okdup restore BACKUP":  "if so: okdup restore --from-member --lab L, or okdup restore BACKUP --lab L",
		"first: okdup rollback --limit a,b; or run 'okdup apply'":      "first: okdup rollback --limit a,b --lab L; or run 'okdup apply --lab L'",
		"if so: okdup certs renew. Otherwise replace it":               "if so: okdup certs renew --lab L. Otherwise replace it",
		"go on with: okdup restore 'my backup'":                        "go on with: okdup restore 'my backup' --lab L",
		"run 'okdup groups suggest', or remove it":                     "run 'okdup groups suggest --lab L', or remove it",
		"okdup plan --to 3.11":                                         "okdup plan --to 3.11 --lab L",
	} {
		same(t, style.Aim(text), want)
	}
	for _, text := range []string{"'okdup plan' uses the cluster's values", "make one: okdup plan -i INVENTORY", "start one: okdup lab up", "then okdup plans again"} {
		same(t, style.Aim(text), text)
	}
}
