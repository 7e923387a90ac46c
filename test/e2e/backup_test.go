//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade"
)

// expectBackupAgrees compares what okdup reads in a real snapshot with what etcd says of it.
func (c *cluster) expectBackupAgrees(member string) {
	t := c.t
	// A deleted key stays in the database until it is compacted.
	c.on(member, etcdctl+"put /deleted soon; "+etcdctl+"del /deleted")
	c.okdup("backup", "-i", "hosts", "--backup-dir", "safe")
	dir := c.locally(`find safe ! -perm 600 ! -perm 700 -printf 'not private: %p\n'; echo safe/*`)
	var backup upgrade.Backup
	must(t, json.Unmarshal([]byte(c.okdup("backup", "--check", dir, "-o", "json")), &backup))
	i := slices.IndexFunc(backup.Files, func(f upgrade.BackupFile) bool { return f.Kind == "etcd" })
	if i < 0 || len(backup.Files) != 1+len(c.Cluster.Hosts) {
		t.Fatalf("want a snapshot and each host's archive, got %+v", backup.Files)
	}
	snapshot, path := backup.Files[i], filepath.Join(c.Dir, dir, backup.Files[i].Path)
	content := readFile(t, path)

	status := c.HostCommand(t.Context(), member, "bash", "-ec", "cat >/root/copy.db; ETCDCTL_API=3 etcdctl snapshot status /root/copy.db -w json")
	status.Stdin = bytes.NewReader(content)
	var said struct{ Revision int64 }
	if must(t, json.Unmarshal([]byte(c.succeed(status)), &said)); said.Revision != snapshot.Revision {
		t.Errorf("okdup reads revision %d, and etcdctl %d", snapshot.Revision, said.Revision)
	}
	// The totalKey of "snapshot status" counts every revision, so the member is asked.
	c.expect(member, fmt.Sprintf("%sget '' --from-key --keys-only --rev=%d | grep -c .", etcdctl, said.Revision), fmt.Sprint(snapshot.Keys))

	content[len(content)/2]++
	must(t, os.WriteFile(path, content, 0o600))
	if output, code := c.finish(c.Command(t.Context(), "okdup", "backup", "--check", dir)); code != exitRefused || !strings.Contains(output, "cannot be trusted") {
		t.Errorf("with one byte changed, exit status %d:\n%s", code, output)
	}
}
