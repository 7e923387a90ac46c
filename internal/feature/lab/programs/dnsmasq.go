package programs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

var (
	optionName     = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	numericOptions = []string{"cache-size", "dns-forward-max", "max-cache-ttl", "min-port", "neg-ttl", "port"}
)

// dnsmasq answers no queries, but starts only on a well-formed configuration.
func dnsmasq(p *proc.Process) int {
	for _, file := range p.FS.Glob("/etc/dnsmasq.d/*") {
		content, err := p.FS.ReadFile(file)
		if err != nil || strings.HasSuffix(file, "~") {
			continue
		}
		for i, line := range strings.Split(string(content), "\n") {
			line, _, _ = strings.Cut(" "+line, " #")
			name, value, _ := strings.Cut(line, "=")
			name = strings.TrimSpace(name)
			_, notNumber := strconv.Atoi(strings.TrimSpace(value))
			if name != "" && !optionName.MatchString(name) || slices.Contains(numericOptions, name) && notNumber != nil {
				return p.Fail(1, "bad option at line %d of %s", i+1, file)
			}
		}
	}
	if slices.Contains(p.Args, "--test") {
		return p.Fail(0, "syntax check OK.")
	}
	return proc.Daemon(p)
}
