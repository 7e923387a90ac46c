package upgrade

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/okdup/okdup/diag"
)

func fuzzDocument(f *testing.F, name, seed string, read func(dir string) error) {
	f.Add([]byte(seed))
	f.Add([]byte(seed[:len(seed)/2]))
	f.Fuzz(func(t *testing.T, content []byte) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		err := read(dir)
		if refusal, _ := errors.AsType[diag.Findings](err); err != nil && (len(refusal) != 1 || refusal[0].File == "" || refusal[0].Fix == "") {
			t.Errorf("the error names no file or no fix: %v", err)
		} else if err != nil && string(content) == seed {
			t.Errorf("a whole document was refused: %v", err)
		}
	})
}

func FuzzLoadPlan(f *testing.F) {
	const plan = `{"apiVersion":"okdup/v1","kind":"Plan","cluster":{"ca":"sha256:0"},"request":{"inventory":"/hosts"},"steps":[{"work":[{"changes":[{}]}]}]}`
	fuzzDocument(f, "plan.json", plan, func(dir string) error {
		_, err := LoadPlan(filepath.Join(dir, "plan.json"))
		return err
	})
}

func FuzzCheckBackup(f *testing.F) {
	const manifest = `{"apiVersion":"okdup/v1","kind":"Backup","files":[{"kind":"etcd","path":"manifest.json","sha256":"0"}]}`
	fuzzDocument(f, "manifest.json", manifest, func(dir string) error {
		_, err := CheckBackup(dir)
		return err
	})
}
