package steps

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const iptables, firewalld = "iptables", "firewalld"

var firewallPackages = map[string]string{iptables: "iptables-services", firewalld: "firewalld"}

// nodePorts are those of the kubelet, the service proxy's health check, the routers and monitoring.
var nodePorts = []string{"10250/tcp", "10256/tcp", "80/tcp", "443/tcp", "1936/tcp", "9000-10000/tcp"}

// crioPort is where 3.10's kubelet sends exec, attach and port-forward.
const crioPort = "10010/tcp"

var glusterPorts = []string{"111/tcp", "2222/tcp", "3260/tcp", "24007-24008/tcp", "24010/tcp", "49152-60999/tcp"}

// firewallOf is empty if the host's firewall is left alone. Unless the inventory chooses, a running firewalld stays, with its rules.
func firewallOf(intake *facts.Intake) string {
	useFirewalld := intake.Newcomer.Firewalld || intake.Has.Firewalld
	if chosen := intake.Setup.Firewalld; chosen != nil {
		useFirewalld = *chosen
	}
	switch {
	case !intake.Firewall:
		return ""
	case useFirewalld:
		return firewalld
	}
	return iptables
}

var sshdPort = regexp.MustCompile(`(?im)^[ \t]*Port[ \t=]+(\d+)`)

func portsOf(in Input) []string {
	intake := in.intake()
	ports := controlPlanePorts(in)
	if in.Host.Node {
		ports = slices.Concat(nodePorts, intake.Ports, ports)
	}
	// Until the host has its configuration, only the blueprint knows its runtime.
	if intake.Hosts[0].CRIO() {
		ports = append(ports, crioPort)
	}
	if in.Host.InGluster {
		ports = append(ports, glusterPorts...)
	}
	// A firewall's stock rules would lock okdup out of any other port than 22.
	for _, match := range sshdPort.FindAllSubmatch(intake.Files[facts.SSHDConfig].Content, -1) {
		if port := string(match[1]); port != "22" {
			ports = append(ports, port+"/tcp")
		}
	}
	return ports
}

// controlPlanePorts are those that the survivors listen on.
func controlPlanePorts(in Input) (ports []string) {
	if in.Host.Master {
		master := in.FirstMaster().ControlPlane
		ports = []string{fmt.Sprint(master.Port(), "/tcp"), "8444/tcp"}
		if _, dns, err := net.SplitHostPort(master.Config.Text(yamledit.At("dnsConfig.bindAddress"))); err == nil {
			ports = append(ports, dns+"/tcp", dns+"/udp")
		}
	}
	if in.Host.Etcd {
		member := in.Members()[0].Member
		for _, address := range []string{member.URL(), member.PeerURLs()} {
			ports = append(ports, address[strings.LastIndex(address, ":")+1:]+"/tcp")
		}
	}
	return ports
}

// iptablesRules come before the package, so that a resumed run does not take its file for the site's.
func iptablesRules(in Input) []change.Change {
	intake, ports := in.intake(), portsOf(in)
	if firewallOf(intake) != iptables {
		return nil
	}
	rules := withOpenPorts(cmp.Or(string(intake.Files[facts.IPTablesRules].Content), stockRules), ports)
	return []change.Change{overwrite(facts.IPTablesRules, []byte(rules), 0o600, "open "+strings.Join(ports, ", "))}
}

func startFirewall(in Input) (changes []change.Change) {
	switch firewallOf(in.intake()) {
	case firewalld:
		// The offline command has the ports open from firewalld's first moment.
		command := []string{"firewall-offline-cmd"}
		for _, port := range portsOf(in) {
			command = append(command, "--add-port="+port)
		}
		return append([]change.Change{change.Exec(command...)}, runningInstead(firewalld, iptables)...)
	case iptables:
		if in.intake().Newcomer.Firewalld {
			changes = []change.Change{change.Unit{Verb: "stop", Name: firewalld}}
		}
		return append(changes, runningInstead(iptables, firewalld)...)
	}
	return nil
}

// runningInstead masks the other firewall, which could otherwise win at the next boot.
func runningInstead(unit, other string) []change.Change {
	return append([]change.Change{change.Unit{Verb: "mask", Name: other}, change.Unit{Verb: "unmask", Name: unit}}, running(unit)...)
}

// stockRules do what those of iptables-services do: they let in only SSH and ICMP.
const stockRules = `*filter
:INPUT ACCEPT [0:0]
:FORWARD ACCEPT [0:0]
:OUTPUT ACCEPT [0:0]
-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT
-A INPUT -p icmp -j ACCEPT
-A INPUT -i lo -j ACCEPT
-A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
-A INPUT -j REJECT --reject-with icmp-host-prohibited
-A FORWARD -j REJECT --reject-with icmp-host-prohibited
COMMIT
`

// openChain is openshift-ansible's, so that its playbooks find the ports open.
const openChain = "OS_FIREWALL_ALLOW"

var refusesTheRest = regexp.MustCompile(`^-A INPUT -j (REJECT|DROP)\b`)

// withOpenPorts adds to a file of iptables-save what it lacks, and keeps every rule that it has.
func withOpenPorts(rules string, ports []string) string {
	var lines []string
	for line := range strings.Lines(rules) {
		lines = append(lines, strings.TrimSpace(line))
	}
	if !slices.Contains(lines, "*filter") {
		lines = append(lines, "*filter", "COMMIT")
	}
	start := slices.Index(lines, "*filter") + 1
	// add puts a line that the table lacks before the first one that passes a test, or at the table's end.
	add := func(line string, before func(string) bool) {
		at := slices.IndexFunc(lines[start:], func(other string) bool { return other == "COMMIT" || before(other) })
		if at >= 0 && !slices.Contains(lines[start:], line) {
			lines = slices.Insert(lines, start+at, line)
		}
	}
	if !strings.Contains(rules, ":"+openChain+" ") {
		add(":"+openChain+" - [0:0]", func(line string) bool { return strings.HasPrefix(line, "-") })
	}
	add("-A INPUT -j "+openChain, refusesTheRest.MatchString)
	for _, port := range ports {
		numbers, protocol, _ := strings.Cut(strings.Replace(port, "-", ":", 1), "/")
		add(fmt.Sprintf("-A %s -p %s -m state --state NEW -m %[2]s --dport %s -j ACCEPT", openChain, protocol, numbers), func(string) bool { return false })
	}
	return strings.Join(lines, "\n") + "\n"
}
