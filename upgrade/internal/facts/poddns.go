package facts

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
)

const dnsmasqConfig = "/etc/dnsmasq.d/origin-dns.conf"

// equalDNSAddresses are the values of dnsIP that can safely give way to the address that 3.10 picks.
func (h *Host) equalDNSAddresses() []string {
	picked := h.pickedDNSAddress()
	if dnsmasqSurelyServes(string(h.Files[dnsmasqConfig].Content), h.DNS.ExceptInterfaces, picked) {
		return h.Addresses
	}
	return []string{picked}
}

// pickedDNSAddress is what 3.10 makes of dnsIP 0.0.0.0: nodeIP, or else the first interface's address, wherever the default route is.
func (h *Host) pickedDNSAddress() string {
	if nodeIP := h.Kubelet.Config.Text(yamledit.At("nodeIP")); nodeIP != "" {
		return nodeIP
	}
	for _, text := range h.Addresses {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() && !address.IsLoopback() {
			return text
		}
	}
	return ""
}

// dnsmasqSurelyServes reports whether dnsmasq is certain to listen on an address, given the options that the upgrade
// keeps and the interfaces that the inventory excepts.
func dnsmasqSurelyServes(config string, excepted []string, address string) bool {
	options := map[string][]string{"except-interface": slices.Clone(excepted)}
	for line := range strings.Lines(config) {
		name, values, _ := strings.Cut(strings.TrimSpace(line), "=")
		options[name] = append(options[name], strings.Split(values, ",")...)
	}
	if slices.Contains(options["listen-address"], address) {
		return true
	}
	// These are made after the host's own interfaces, and so are never the first.
	late := []string{"lo", "docker0", "tun0", "cni0"}
	mayExcept := slices.ContainsFunc(options["except-interface"], func(name string) bool { return !slices.Contains(late, name) })
	return !mayExcept && len(options["listen-address"]) == 0 && len(options["interface"]) == 0
}
