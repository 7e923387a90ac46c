package docker

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// RegisterSkopeo adds the command, which reaches the registries as this engine does, and can copy into CRI-O's storage.
func (e *Engine) RegisterSkopeo(storage *CRIO) {
	e.kernel.Register("skopeo", proc.Abrupt(func(p *proc.Process) int { return e.skopeo(p, storage) }))
}

// skopeo needs no daemon.
func (e *Engine) skopeo(p *proc.Process, storage *CRIO) int {
	const store = "containers-storage:"
	o, err := getopt.Parse(p.Args[1:], "raw debug tls-verify=")
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	inspects := len(o.Args) == 2 && o.Args[0] == "inspect"
	copies := len(o.Args) == 3 && o.Args[0] == "copy" && strings.HasPrefix(o.Args[2], store)
	if !inspects && !copies || !strings.HasPrefix(o.Args[1], "docker://") || e.registry == nil {
		return p.Fail(1, "the lab's skopeo only inspects docker://IMAGE, or copies it to %sNAME", store)
	}
	name := Normalize(strings.TrimPrefix(o.Args[1], "docker://"))
	image, err := e.find(name)
	if err = cmp.Or(e.authorize(name, (&call{p: p}).loginFile()), err); err != nil {
		return p.Complain(1, "time=%q level=fatal msg=%q", time.Now().UTC().Format(time.RFC3339), err)
	}
	if copies {
		storage.store(p.Actor(), Normalize(strings.TrimPrefix(o.Args[2], store)), image)
		return 0
	}
	if o.Has("raw") {
		return printJSON(p, object{"schemaVersion": 2, "config": object{"digest": "sha256:" + image.ID}})
	}
	return printJSON(p, object{"Name": repositoryOf(name), "Digest": image.Digest, "Labels": image.Labels})
}

// Withhold takes some images out of the registry, as this host sees it.
func (e *Engine) Withhold(gone func(image string) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.withheld = gone
}

func (e *Engine) find(name string) (*Image, error) {
	e.mu.Lock()
	gone := e.withheld
	e.mu.Unlock()
	if gone != nil && gone(name) {
		return nil, fmt.Errorf("manifest for %s not found", name)
	}
	return e.registry.Pull(name)
}
