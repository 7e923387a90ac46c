package inventory

import (
	"cmp"
	"testing"
)

func TestMoveHosts(t *testing.T) {
	for name, c := range map[string]struct {
		text, want string
		byHand     int
	}{
		"with its comment":        {"[nodes]\nn1\n\n[new]\nn2 a=1 # why\nn4\n", "[nodes]\nn1\nn2 a=1 # why\n\n[new]\nn4\n", 0},
		"CRLF, no last line end":  {"[nodes]\r\nn1\r\n[new]\r\nn2", "[nodes]\r\nn1\r\nn2\r\n[new]\r\n", 0},
		"to the end of the file":  {"[new]\nn2\n[nodes]\nn1", "[new]\n[nodes]\nn1\nn2", 0},
		"a range with more hosts": {"[nodes]\nn1\n[new]\nn[2:3]\n", "", 1},
		"a variable would change": {"[nodes]\nn1\n[new]\nn2\n[new:vars]\na=1\n", "", 1},
	} {
		editor, err := editorOf(t.TempDir(), c.text)
		if err != nil {
			t.Fatal(err)
		}
		editor.MoveHosts([]string{"n2"}, "new", "nodes")
		if got, _ := editor.Text(); got != cmp.Or(c.want, c.text) || len(editor.ByHand()) != c.byHand {
			t.Errorf("%s: got %q and %v", name, got, editor.ByHand())
		}
	}
}
