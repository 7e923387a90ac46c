package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func emptyArchive(w io.Writer) error {
	packed := gzip.NewWriter(w)
	return errors.Join(tar.NewWriter(packed).Close(), packed.Close())
}

func TestABackupThatIsCutShortSaysWhatItLacks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "backup"+Incomplete)
	folder, err := Open(dir, "backup", Cluster{CA: "ours"})
	if err != nil {
		t.Fatal(err)
	}
	folder.Expect([]string{"m1", "n1"})
	lacks := func(want string) {
		t.Helper()
		manifest, err := Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, gap := range manifest.Gaps(dir) {
			got += "[" + gap.Host + "]"
		}
		if got != want {
			t.Errorf("the gaps are %s, want %s", got, want)
		}
	}
	if err := folder.Begin(); err != nil {
		t.Fatal(err)
	}
	lacks("[][m1][n1]")
	if _, err := folder.Add(File{Kind: Config, Host: "m1", Path: "hosts/m1.tar.gz"}, emptyArchive); err != nil {
		t.Fatal(err)
	}
	lacks("[][n1]")
}

func TestRotationTouchesOnlyTheClustersOwnOlderBackups(t *testing.T) {
	parent := t.TempDir()
	begin := func(name, ca string) *Folder {
		folder, err := Open(filepath.Join(parent, name), name, Cluster{CA: ca})
		folder.Expect([]string{"m1"})
		if err := errors.Join(err, folder.Begin()); err != nil {
			t.Fatal(err)
		}
		return folder
	}
	old := begin("backup-20260101T000000.000Z", "ours")
	spared := []*Folder{
		begin("backup-20260102T000000.000Z", "theirs"),
		begin("backup-by-hand", "ours"),
		begin("upgrade-3.10-20260101T000000Z", "ours"),
		begin("backup-20260109T000000.000Z", "ours"),
	}
	removed, err := Rotate(begin("backup-20260103T000000.000Z", "ours"), 1)
	if err != nil || len(removed) != 1 || removed[0] != old.Dir {
		t.Errorf("removed %v, %v; want only %s", removed, err, old.Dir)
	}
	for _, folder := range spared {
		if _, err := os.Stat(folder.Dir); err != nil {
			t.Error(err)
		}
	}
}
