package tools

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

var networkTools = []Tool{
	{Path: "/usr/bin/hostname", Package: "hostname", options: "f|fqdn s|short i|ip-address I|all-ip-addresses", run: hostname},
	{Path: "/usr/sbin/ip", Package: "iproute", options: "+4 o|oneline", minArgs: 1, run: ip},
	{Path: "/usr/bin/getent", Package: "glibc-common", minArgs: 2, run: getent},
	{Path: "/usr/bin/nmcli", Package: "NetworkManager", options: "t|terse f|fields=", minArgs: 1, run: nmcli},
	{Path: "/usr/bin/socat", Package: "socat", minArgs: 2, run: socat},
	{Path: "/usr/bin/curl", Package: "curl", minArgs: 1, trouble: 2, run: curl,
		options: "s|silent S|show-error f|fail k|insecure cacert= E|cert= key= H|header= X|request= d|data= o|output= m|max-time= noproxy="},
}

// MTUFile holds the MTU of a host's one interface.
const MTUFile = "/sys/class/net/eth0/mtu"

func hostname(c *call) {
	k := c.p.Kernel
	short, _, _ := strings.Cut(k.Hostname, ".")
	if len(c.Args) > 0 {
		c.fail("a lab host cannot be renamed")
		return
	}
	c.println(map[string]string{"": k.Hostname, "f": k.FQDN, "s": short, "i": k.Net.IP(), "I": k.Net.IP() + " "}[c.Last("f", "s", "i", "I")])
}

func getent(c *call) {
	format, known := map[string]string{"hosts": "%-15s %s\n", "ahosts": "%-15s STREAM %s\n%-15[1]s DGRAM  \n%-15[1]s RAW    \n"}[c.Args[0]]
	if !known {
		c.fail("the lab's getent knows only hosts and ahosts")
		return
	}
	for _, name := range c.Args[1:] {
		if address, found := c.p.Kernel.Net.Network().Lookup(name); found {
			c.printf(format, address, name)
		} else {
			c.status = 2
		}
	}
}

// ip shows lo and eth0, which is on a /24 whose first address is the gateway.
func ip(c *call) {
	address := c.p.Kernel.Net.IP()
	subnet := netip.MustParsePrefix(address + "/24").Masked()
	mtu, _ := c.fs.ReadFile(MTUFile) // a container may not see /sys
	link := "2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu " + strings.TrimSpace(string(mtu)) + " state UP"
	object, words := c.Args[0], slices.DeleteFunc(slices.Clone(c.Args[1:]), func(word string) bool {
		return slices.Contains([]string{"show", "list", "dev", "eth0", "to", "match"}, word)
	})
	switch route := strings.HasPrefix("route", object); {
	case route && len(words) == 2 && words[0] == "get":
		c.printf("%s dev eth0 src %s\n    cache\n", words[1], address)
	case route && (slices.Equal(words, []string{"default"}) || slices.Equal(words, []string{"0.0.0.0/0"})):
		c.printf("default via %s dev eth0\n", subnet.Addr().Next())
	case len(words) > 0:
		c.fail("the lab's ip only shows addresses, links and routes")
	case route:
		c.printf("default via %s dev eth0\n%s dev eth0 proto kernel scope link src %s\n", subnet.Addr().Next(), subnet, address)
	case strings.HasPrefix("link", object):
		c.println(link)
	case strings.HasPrefix("address", object):
		c.addresses(link, subnet)
	default:
		c.fail("Object %q is unknown", object)
	}
}

// addresses prints as EL7's iproute does, where -o turns each line break into a backslash.
func (c *call) addresses(eth0 string, subnet netip.Prefix) {
	broadcast := subnet.Addr().As4()
	broadcast[3] = 255
	for _, device := range []struct{ heading, inet, inet6 string }{
		{"1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 state UNKNOWN", "127.0.0.1/8 scope host lo", "::1/128 scope host "},
		{eth0, fmt.Sprintf("%s/24 brd %s scope global eth0", c.p.Kernel.Net.IP(), netip.AddrFrom4(broadcast)), "fe80::5054:ff:fe00:1/64 scope link "},
	} {
		name, _, _ := strings.Cut(device.heading, ": <")
		if slices.Contains(c.Args, "eth0") && device.heading != eth0 {
			continue
		}
		prefix, lineBreak := name, `\`
		if !c.Has("o") {
			c.println(device.heading)
			prefix, lineBreak = "", "\n"
		}
		const lifetime = "       valid_lft forever preferred_lft forever"
		if c.printf("%s    inet %s%s%s\n", prefix, device.inet, lineBreak, lifetime); !c.Has("4") {
			c.printf("%s    inet6 %s%s%s\n", prefix, device.inet6, lineBreak, lifetime)
		}
	}
}

// socat joins standard input and output to a socket.
func socat(c *call) {
	kind, address, _ := strings.Cut(c.Args[1], ":")
	network := map[string]string{"UNIX-CONNECT": "unix", "UNIX": "unix", "TCP": "tcp", "TCP4": "tcp"}[strings.ToUpper(kind)]
	if c.Args[0] != "-" || network == "" {
		c.fail("the lab's socat only joins - to UNIX-CONNECT or TCP")
		return
	}
	conn, err := c.p.Dial(c.p.Context(), network, address)
	if !c.ok(err, "E connect(%s)", address) {
		return
	}
	go func() {
		_, _ = io.Copy(conn, c.p.Stdin) // the peer may hang up first
		// After its input ends, socat waits half a second for an answer.
		_ = conn.SetReadDeadline(time.Now().Add(c.p.Kernel.Clock.Scaled(time.Second / 2)))
	}()
	_, _ = io.Copy(c.p.Stdout, conn) // the deadline is a normal end
}

func (c *call) curlTLS() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.Has("k"), RootCAs: x509.NewCertPool()}
	authorities, err := c.fs.ReadFile(c.Or("cacert", trustBundle))
	if config.RootCAs.AppendCertsFromPEM(authorities); err != nil && c.Has("cacert") {
		return nil, err
	} else if !c.Has("E") {
		return config, nil
	}
	certificate, _ := c.fs.ReadFile(c.Value("E")) // a missing file makes no pair
	key, _ := c.fs.ReadFile(c.Or("key", c.Value("E")))
	pair, err := tls.X509KeyPair(certificate, key)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

func curl(c *call) {
	failed := func(code int, reason string) {
		if c.status = code; !c.Has("s") || c.Has("S") {
			c.p.Fail(code, "(%d) %s", code, reason)
		}
	}
	limit, ok := c.interval(c.Or("m", "0"))
	config, err := c.curlTLS()
	if err != nil {
		failed(77, vfs.Reason(err))
	}
	if err != nil || !ok {
		return
	}
	url, method := c.Args[0], c.Value("X")
	if !strings.Contains(url, "://") {
		url = "http://" + url
	}
	if c.Has("d") {
		method = cmp.Or(method, http.MethodPost)
	}
	request, err := http.NewRequestWithContext(c.p.Context(), method, url, strings.NewReader(c.Value("d")))
	if err != nil {
		failed(3, err.Error())
		return
	}
	for _, header := range c.Values("H") {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Add(name, strings.TrimSpace(value))
	}
	client := &http.Client{
		Timeout: c.p.Kernel.Clock.Timeout(limit), Transport: &http.Transport{DialContext: c.p.Dial, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		failed(curlCode(err), err.Error())
		return
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil {
		failed(18, err.Error())
	} else if response.StatusCode >= http.StatusBadRequest && c.Has("f") {
		failed(22, "The requested URL returned error: "+response.Status)
	} else {
		c.write(c.Or("o", "-"), body)
	}
}

func curlCode(err error) int {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return 6
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return 60
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return 28
	} else if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return 7
	}
	return 35
}

// nmcli only lists the devices and their states.
func nmcli(c *call) {
	if !c.Has("t") || c.Value("f") != "DEVICE,STATE" || c.Args[0] != "device" {
		c.fail("the lab's nmcli only lists the devices' states")
		return
	}
	state := "connected"
	if config, _ := c.fs.ReadFile("/etc/sysconfig/network-scripts/ifcfg-eth0"); slices.Contains(lines(string(config)), "NM_CONTROLLED=no") {
		state = "unmanaged"
	}
	c.printf("eth0:%s\nlo:unmanaged\n", state)
}
