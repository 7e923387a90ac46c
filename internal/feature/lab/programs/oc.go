package programs

import (
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/oc"
)

func client(p *proc.Process) int {
	return oc.Run(p.Context(), oc.Process{
		Args: p.Args[1:], Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Getenv: p.Getenv,
		Files: clientFiles{p.FS}, Dial: p.Dial, Release: blueprint.Release(p.Version),
	})
}

type clientFiles struct{ *vfs.FS }

func (f clientFiles) ReadDir(dir string) (names []string, err error) {
	entries, err := f.FS.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
