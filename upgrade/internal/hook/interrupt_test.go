package hook

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCtrlCLetsTasksFinishWhileTheHostIsDown(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{Program: "#!/bin/sh\nkill -INT $$\n", "tasks.yml": "- ping:\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	ansible := &Ansible{Hide: func(text string) string { return text }}
	if err := ansible.Run(t.Context(), Read(filepath.Join(dir, "tasks.yml")), Target{Host: "m1.test", Down: true}, func(string) {}); err != nil {
		t.Error(err)
	}
}
