package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file does at once what the dispatcher script does at NetworkManager's next event. Restarting NetworkManager for
// that could cut the host off, and would show nothing if the script then found no servers.

const (
	upstreamDNS = "/etc/dnsmasq.d/origin-upstream-dns.conf"
	// dispatcherMark tells the script that resolv.conf no longer names the site's servers.
	dispatcherMark = "# Pointed at dnsmasq, as by /etc/NetworkManager/dispatcher.d/99-origin-dns.sh"
)

func upstreamServers(in Input) []change.Change {
	var forNode, forDNSMasq []byte
	servers := in.intake().NameServers()
	for _, server := range servers {
		forNode = fmt.Appendf(forNode, "nameserver %s\n", server)
		forDNSMasq = fmt.Appendf(forDNSMasq, "server=%s\n", server)
	}
	edit := "the host's name servers: " + strings.Join(servers, ", ")
	return []change.Change{overwrite(facts.NodeResolvConf, forNode, 0o644, edit), overwrite(upstreamDNS, forDNSMasq, 0o644, edit)}
}

// resolveThroughDNSMasq ends by showing that the host still finds the API.
func resolveThroughDNSMasq(in Input) []change.Change {
	intake := in.intake()
	if in.Host.DNS.OmitDispatcher {
		return nil
	}
	present := intake.Files[facts.HostResolvConf]
	content := pointedAtDNSMasq(string(present.Content), intake.Address)
	return []change.Change{
		overwrite(cmp.Or(present.Resolved, facts.HostResolvConf), []byte(content), 0o644, "resolve through the node's dnsmasq"),
		change.Exec("getent", "ahosts", intake.APIName()),
	}
}

func pointedAtDNSMasq(resolvConf, address string) string {
	lines, domains := []string{dispatcherMark}, []string{}
	for line := range strings.Lines(resolvConf) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "nameserver" || strings.TrimSpace(line) == dispatcherMark:
		case words[0] == "search":
			domains = slices.DeleteFunc(words[1:], func(domain string) bool { return domain == "cluster.local" })
		default:
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	search := strings.Join(append([]string{"search", "cluster.local"}, domains...), " ")
	return strings.Join(append(lines, search, "nameserver "+address), "\n") + "\n"
}
