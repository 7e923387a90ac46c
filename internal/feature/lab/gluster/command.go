package gluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// command is gluster, with "volume list", "volume info" and "volume heal NAME info|enable".
func (p *Pool) command(process *proc.Process, h *blueprint.Host) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	words := process.Args[1:]
	var text strings.Builder
	switch line := strings.Join(words, " "); {
	case p.down(h.IP):
		return process.Complain(1, "Connection failed. Please check if gluster daemon is operational.")
	case line == "volume list":
		for _, v := range p.volumes {
			fmt.Fprintln(&text, v.name)
		}
	case line == "volume info":
		for _, v := range p.volumes {
			v.describe(&text)
		}
	case len(words) == 4 && strings.HasPrefix(line, "volume heal ") && (words[3] == "info" || words[3] == "enable"):
		if err := p.heal(&text, words[2], words[3] == "enable"); err != nil {
			return process.Complain(1, "%v\nVolume heal failed.", err)
		}
	default:
		return process.Complain(1, "unrecognized command: %s", line)
	}
	process.Printf("%s", &text)
	return 0
}

func (v *volume) brick(address string) string {
	return address + ":/var/lib/heketi/mounts/vg_1/" + v.name + "/brick"
}

func (v *volume) describe(text *strings.Builder) {
	kind, status := "Replicate", "Started"
	if v.spread {
		kind = "Distribute"
	}
	if v.stopped {
		status = "Stopped"
	}
	fmt.Fprintf(text, " \nVolume Name: %s\nType: %s\nStatus: %s\nSnapshot Count: 0\nNumber of Bricks: %d\nTransport-type: tcp\nBricks:\n", v.name, kind, status, len(v.bricks))
	for i, address := range v.bricks {
		fmt.Fprintf(text, "Brick%d: %s\n", i+1, v.brick(address))
	}
	text.WriteString("Options Reconfigured:\nnfs.disable: on\n")
}

//nolint:staticcheck // the errors are gluster's words
func (p *Pool) heal(text *strings.Builder, name string, enable bool) error {
	i := slices.IndexFunc(p.volumes, func(v *volume) bool { return v.name == name })
	if i < 0 {
		return fmt.Errorf("Volume %s does not exist", name)
	}
	v := p.volumes[i]
	switch {
	case v.spread:
		return fmt.Errorf("Volume %s is not of type replicate/disperse", name)
	case v.stopped:
		return fmt.Errorf("Volume %s is not started", name)
	case enable:
		v.selfHealDisabled = false
		fmt.Fprintf(text, "Enable heal on volume %s has been successful\n", name)
		return nil
	}
	// What a brick has missed is listed under the bricks that have it.
	pending := v.selfHealDisabled || slices.ContainsFunc(v.bricks, p.behind)
	for _, address := range v.bricks {
		fmt.Fprintf(text, "Brick %s\n", v.brick(address))
		switch {
		case p.down(address):
			text.WriteString("Status: Transport endpoint is not connected\nNumber of entries: -\n\n")
		case pending && !p.behind(address):
			text.WriteString("/data/journal \nStatus: Connected\nNumber of entries: 1\n\n")
		default:
			text.WriteString("Status: Connected\nNumber of entries: 0\n\n")
		}
	}
	return nil
}
