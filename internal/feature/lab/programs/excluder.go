package programs

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const yumConfig = "/etc/yum.conf"

// excluder is both excluder scripts; its file's name says which packages it keeps yum away from.
func excluder(p *proc.Process) int {
	patterns := strings.Fields("docker*1.20* docker*1.19* docker*1.18* docker*1.17* docker*1.16* docker*1.15* docker*1.14*")
	if product := strings.TrimSuffix(p.Name(), "-excluder"); !strings.HasSuffix(product, "-docker") {
		patterns = []string{product}
		for part := range strings.FieldsSeq("clients clients-redistributable dockerregistry hyperkube master node pod recycle sdn-ovs tests") {
			patterns = append(patterns, product+"-"+part)
		}
	}
	content, err := p.FS.ReadFile(yumConfig)
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	lines := strings.Split(string(content), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "exclude=") })
	if at < 0 {
		at = slices.Index(lines, "[main]") + 1
		lines = slices.Insert(lines, at, "exclude=")
	}
	listed := strings.Fields(strings.TrimPrefix(lines[at], "exclude="))
	missing := slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return slices.Contains(listed, pattern) })

	switch strings.Join(p.Args[1:], " ") {
	case "exclude":
		listed = append(listed, missing...)
	case "unexclude":
		listed = slices.DeleteFunc(listed, func(pattern string) bool { return slices.Contains(patterns, pattern) })
	case "status":
		if len(missing) > 0 {
			p.Println("unexclude -- At least one package not excluded")
			return 1
		}
		p.Println("exclude -- All packages excluded")
		return 0
	default:
		return p.Complain(1, "Usage %s [exclude|unexclude|status]", p.Name())
	}
	lines[at] = strings.Join(append([]string{"exclude="}, listed...), " ")
	if changed := strings.Join(lines, "\n"); changed != string(content) {
		if err := p.FS.WriteFile(yumConfig, []byte(changed), 0o644); err != nil {
			return p.Fail(1, "%v", err)
		}
	}
	return 0
}
