package main

import (
	"os"
	"testing"

	"github.com/okdup/okdup/upgrade"
)

func TestAWrittenInventoryKeepsItsEncoding(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ saved, text, want string }{
		{"# \xe9\r\na", "# \xe9\r\nb", "# \xe9\r\nb"},
		{"\ufeffa\n", "b\n", "\ufeffb\n"},
		{"\xff\xfea\x00\n\x00", "é\n", "\xff\xfe\xe9\x00\n\x00"},
		{"\xfe\xff\x00a\x00\n", "é\n", "\xfe\xff\x00\xe9\x00\n"},
	} {
		if err := os.WriteFile("hosts", []byte(c.saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := writeInventory([]upgrade.SuggestedFile{{Path: "hosts", Text: c.text}}); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile("hosts"); err != nil || string(got) != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.saved, got, err, c.want)
		}
	}
}
