package fault

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/internal/feature/lab/ansible"
	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/etcd"
	"github.com/okdup/okdup/internal/feature/lab/gluster"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const (
	masterConfig = "/etc/origin/master/master-config.yaml"
	nodeConfig   = "/etc/origin/node/node-config.yaml"
)

//go:embed files
var files embed.FS

// Site is the running lab that faults are put into.
type Site struct {
	Cluster *blueprint.Cluster
	Store   *apiserver.Store
	// Machines is keyed by inventory name.
	Machines map[string]*machine.Machine
	Mirror   *rpm.Mirror
	Registry *catalog.Registry
	Etcd     *etcd.Cluster
	CA       *pki.CA
	Gluster  []*gluster.Pool
	// Reinstall puts a bare machine in the place of a host's.
	Reinstall func(*blueprint.Host) error
	// Await returns once pending names nothing. Unsettled names a workload that is not ready.
	Await     func(pending func() string) error
	Unsettled func() string
}

// scene is a fault at work on one host. Its exported fields and methods are what the embedded files can use.
type scene struct {
	Site
	Host *blueprint.Host

	ctx     context.Context
	placed  *Placed
	admin   *apiserver.Client
	machine *machine.Machine
}

// on is the same scene on another host. Without one, that is the first master.
func (s *scene) on(h *blueprint.Host) *scene {
	moved := *s
	if moved.Host = h; h == nil {
		moved.Host = s.Cluster.Masters()[0]
	}
	moved.machine = s.Machines[moved.Host.Name]
	return &moved
}

// strikes is true the first time.
func (s *scene) strikes() bool { return s.placed.struck.CompareAndSwap(false, true) }

// Number tells this host's objects from those that the same fault makes for another.
func (s *scene) Number() int { return slices.Index(s.Cluster.Hosts, s.Host) + 1 }

// run runs a script on the host, in which $prefix starts the names of OpenShift's packages and units.
func (s *scene) run(script string) error {
	preamble := fmt.Sprintf("set -e; prefix=%s group=%s\n", s.Cluster.Product.Prefix, shellescape.Quote(s.Host.Group))
	if output, code := s.machine.Run(s.ctx, preamble+script); code != 0 {
		return fmt.Errorf("a script on %s ended with %d: %s", s.Host.Name, code, strings.TrimSpace(output))
	}
	return nil
}

// script makes a fault of one script.
func script(text string) func(*scene) error { return func(s *scene) error { return s.run(text) } }

func (s *scene) editYAML(file string, change func(apiserver.Object)) error {
	content, err := s.machine.FS.ReadFile(file)
	if err != nil {
		return err
	}
	if content, err = ansible.EditedYAML(content, change); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return s.machine.FS.WriteFile(file, content, 0o600)
}

// setting makes a fault of one changed key. Nothing is restarted.
func setting(file string, value any, path ...string) func(*scene) error {
	return func(s *scene) error {
		return s.editYAML(file, func(config apiserver.Object) { config.Set(value, path...) })
	}
}

func embedded(name string) string {
	text, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return string(text)
}

func (s *scene) render(name string) (string, error) {
	parsed, err := template.New(name).Funcs(template.FuncMap{"file": embedded, "list": func(items ...any) []any { return items }, "json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).Parse(embedded(name))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, s)
	return text.String(), err
}

// create makes the objects of an embedded file, apart from those that are there.
func (s *scene) create(name string) error {
	text, err := s.render(name)
	if err != nil {
		return err
	}
	objects, err := apiserver.ParseObjects([]byte(text))
	for _, o := range objects {
		if err == nil && s.Store.Get(apiserver.ResourceOf(o.Str("apiVersion"), o.Kind()), o.Namespace(), o.Name()) == nil {
			_, err = s.admin.Create(o)
		}
	}
	return err
}

// update changes an object, and waits for what follows from that.
func (s *scene) update(r *apiserver.Resource, namespace, name string, change func(apiserver.Object)) error {
	if _, err := s.admin.Update(r, namespace, name, change); err != nil {
		return err
	}
	return s.settle()
}

func (s *scene) settle() error { return s.Await(s.Unsettled) }

func (s *scene) until(what string, holds func() bool) error {
	return s.Await(func() string {
		if holds() {
			return ""
		}
		return what + " on " + s.Host.Name
	})
}

func (s *scene) cordon(on bool) error {
	_, err := s.admin.Update(apiserver.Nodes, "", s.Host.NodeName, func(node apiserver.Object) {
		if node.Remove("spec", "unschedulable"); on {
			node.Set(true, "spec", "unschedulable")
		}
	})
	return err
}

// whenCordoned calls act before the write that cordons the host's node is answered.
func (s *scene) whenCordoned(act func()) {
	s.Store.OnWrite(func(e apiserver.Event) {
		if e.Resource == apiserver.Nodes && e.Object.Name() == s.Host.NodeName && e.Object.Bool("spec", "unschedulable") && !e.Old.Bool("spec", "unschedulable") {
			act()
		}
	})
}

// inTurn stops at the first failure.
func inTurn(steps ...func(*scene) error) func(*scene) error {
	return func(s *scene) error {
		for _, step := range steps {
			if err := step(s); err != nil {
				return err
			}
		}
		return nil
	}
}
