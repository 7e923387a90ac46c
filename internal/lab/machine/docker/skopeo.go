package docker

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/lab/machine/getopt"
	"github.com/okdup/okdup/internal/lab/machine/proc"
)

// skopeo asks the registry for a manifest. It needs no daemon, and stores nothing.
func (e *Engine) skopeo(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "raw debug tls-verify=")
	if err != nil || len(o.Args) != 2 || o.Args[0] != "inspect" || !strings.HasPrefix(o.Args[1], "docker://") || e.registry == nil {
		return p.Fail(1, "the lab's skopeo only inspects docker://IMAGE")
	}
	name := Normalize(strings.TrimPrefix(o.Args[1], "docker://"))
	_, err = e.find(name)
	if err = cmp.Or(e.authorize(name, (&call{p: p}).loginFile()), err); err != nil {
		return p.Complain(1, "time=%q level=fatal msg=%q", time.Now().UTC().Format(time.RFC3339), err)
	}
	p.Printf(`{"schemaVersion": 2, "config": {"digest": "sha256:%s"}}`+"\n", digest(name))
	return 0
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
