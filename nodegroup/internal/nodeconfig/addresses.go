package nodeconfig

import (
	"net"
	"strconv"
	"strings"
)

func address(text string) *flaw {
	if net.ParseIP(text) == nil {
		return flawf("", "%q is not an IP address", text)
	}
	return nil
}

func specifiedAddress(text string) *flaw {
	if net.ParseIP(text).IsUnspecified() {
		return flawf("", "%q is no host's address", text)
	}
	return address(text)
}

// dnsAddress also takes the address that stands for the node's own.
func dnsAddress(text string) *flaw {
	if text == "0.0.0.0" {
		return nil
	}
	return specifiedAddress(text)
}

func hostPort(text string) *flaw {
	if _, number, err := net.SplitHostPort(text); err != nil || portOrZero(number) != nil {
		return flawf("", "%q is not ADDRESS:PORT", text)
	}
	return nil
}

// servingAddress takes no name, since the proxy binds to it too.
func servingAddress(text string) *flaw {
	host, number, err := net.SplitHostPort(text)
	if err == nil && port(number) == nil && address(host) == nil {
		return nil
	}
	meant := ""
	if err == nil && port(number) == nil && host == "" {
		meant = "0.0.0.0" + text
	}
	return flawf(meant, "%q is not IP:PORT", text)
}

func nameserver(text string) *flaw {
	if specifiedAddress(text) == nil {
		return flawf(net.JoinHostPort(text, "53"), "%q has no port", text)
	}
	host, number, err := net.SplitHostPort(text)
	if err != nil || port(number) != nil || address(host) != nil {
		return flawf("", "%q is not IP:PORT", text)
	}
	return specifiedAddress(host)
}

func cidr(text string) *flaw {
	if _, _, err := net.ParseCIDR(text); err != nil {
		return flawf("", "%q is not a network such as 10.128.0.0/14", text)
	}
	return nil
}

func portRange(text string) *flaw {
	first, last, _ := strings.Cut(strings.TrimSpace(text), "-")
	low, lowErr := strconv.Atoi(first)
	high, highErr := strconv.Atoi(last)
	if lowErr != nil || highErr != nil || low > high || high > 65535 {
		return flawf("", "%q is not a range of ports such as 40000-50000", text)
	}
	return nil
}
