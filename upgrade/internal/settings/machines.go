package settings

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/okdup/okdup/diag"
)

const checkSameMachine = "same-machine"

// way is where a connection leads. Behind other ssh arguments, such as another jump host, one address may be another machine.
type way struct {
	address   string
	port      int
	arguments string
}

// wayOf is zero for the machine that okdup runs on.
func wayOf(h *Host) way {
	const sshPort = 22
	c := h.Connection
	if c.Local {
		return way{}
	}
	return way{address: canonicalAddress(c.Address), port: cmp.Or(c.Port, sshPort), arguments: strings.Join(c.SSHArgs, " ")}
}

func canonicalAddress(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(address), ".")
}

// checkMachines finds a machine that is listed under two names, and would so take two turns, perhaps at once.
func (r *reader) checkMachines(hosts []*Host) {
	report := func(severity diag.Severity, h *Host, message string) {
		at := r.inv.Host(h.Name).Position
		r.findings = append(r.findings, diag.Finding{
			Check: checkSameMachine, Severity: severity, Host: h.Name, File: at.File, Line: at.Line,
			Message: message, Fix: "list each machine under one name in every group, or correct the address",
		})
	}
	owners := map[way]*Host{}
	for _, h := range hosts {
		switch w := wayOf(h); {
		case owners[w] == nil:
			owners[w] = h
		case h.Connection.Local:
			report(diag.Error, h, fmt.Sprintf("the host is the same machine as %s: both have a local connection", owners[w].Name))
		default:
			report(diag.Error, h, fmt.Sprintf("the host is the same machine as %s: both are reached at %s", owners[w].Name, w.address))
		}
	}
	// Only a resolver could tell these for sure.
	for _, h := range hosts {
		for _, alias := range r.aliases(h) {
			w := wayOf(h)
			w.address = canonicalAddress(alias)
			if other := owners[w]; other != nil && other != h && wayOf(other) != wayOf(h) {
				report(diag.Warning, h, fmt.Sprintf("the host may be the same machine as %s, which is reached at %s", other.Name, w.address))
			}
		}
	}
}

// aliases are the other addresses that a host is likely to answer at.
func (r *reader) aliases(h *Host) []string {
	aliases := []string{h.Name}
	if short, _, qualified := strings.Cut(h.Connection.Address, "."); qualified {
		aliases = append(aliases, short)
	}
	if ip, known := r.inv.Host(h.Name).Peek("openshift_ip"); known && ip.Truth() {
		aliases = append(aliases, ip.String())
	}
	return aliases
}
