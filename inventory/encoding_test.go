package inventory

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// loadFolder reads hosts, and the other files beside it, from within their folder.
func loadFolder(t *testing.T, files ...string) (*Inventory, error) {
	t.Helper()
	t.Chdir(filepath.Dir(write(t, files...)))
	t.Setenv("ANSIBLE_CONFIG", "ansible.cfg")
	return Load(Options{Paths: []string{"hosts"}})
}

func TestLatin1InCommentsReadsLikeTheCleanFile(t *testing.T) {
	read := func(word string) []byte {
		with := func(text string) string { return strings.ReplaceAll(text, "WORD", word) }
		inv, err := loadFolder(t,
			"hosts", with("# WORD\n; WORD\n[a] # WORD\nn1 x='é' # WORD's\n[b:children]\na # WORD\n[a:vars] # WORD\ny='#' # WORD\n"),
			"group_vars/a.yml", with("# WORD\nz: 1 # WORD\n"),
			"ansible.cfg", with("# WORD's\n[defaults]\nforks = 7 ; WORD\n"))
		if err != nil || inv.Forks() != 7 {
			t.Fatalf("with %q: %v", word, err)
		}
		return listing(t, inv)
	}
	if got, want := read("caf\xe9"), read("cafe"); !bytes.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAValueThatIsNotUTF8IsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct{ file, text string }{
		{"hosts", "# \xe9\nn\xe9\n"},
		{"hosts", "# \xe9\nn1 a='b # \xe9'\n"},
		{"hosts", "# \xe9\n[caf\xe9:vars]\na=b c\n"},
		{"hosts", "[a:children]\ncaf\xe9\n"},
		{"hosts", "[all:vars]\na='caf\xe9' # b\n"},
		{"hosts", "[all:vars]\na=b # Ansible keeps this caf\xe9\n"},
		{"hosts", "all: # \xe9\n  hosts: {n\xe9: }\n"},
		{"group_vars/all.yml", "# \xe9\na: caf\xe9\n"},
		{"group_vars/all.json", "{\n\"a\": \"caf\xe9\"}\n"},
		{"ansible.cfg", "[defaults]\nremote_user = ren\xe9\n"},
	} {
		_, err := loadFolder(t, "hosts", "n1\n", c.file, c.text)
		refused, _ := errors.AsType[diag.Findings](err)
		if len(refused) != 1 || refused[0].Place() != c.file+":2" || !strings.Contains(refused[0].Message, "not UTF-8") || refused[0].Fix != saveAsUTF8 {
			t.Errorf("%q: got %v", c.text, err)
		}
	}
	inv, err := loadFolder(t, "hosts", "n1 a=\"{{ lookup('file', inventory_dir + '/names') }}\"\n", "names", "n1\nn\xe9\n")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := inv.Host("n1").Value("a"); err == nil || !strings.Contains(err.Error(), "names: line 2: it is not UTF-8") {
		t.Errorf("a lookup: got %v", err)
	}
	if _, err := inv.Match("@names", nil); err == nil || !strings.Contains(err.Error(), "names:2") {
		t.Errorf("a file of hosts: got %v", err)
	}
}
