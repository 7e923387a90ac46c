package from39

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	dnsLimit       = regexp.MustCompile(`(?m)^(cache-size|dns-forward-max|max-cache-ttl|min-port)=\d+`)
	stockDNSLimits = []string{"cache-size=5000", "dns-forward-max=5000"}
)

// withChangedLimits keeps the dnsmasq limits to which an operator gave other values than 3.9's.
func withChangedLimits(ours, present []byte) []byte {
	changed := map[string][]byte{}
	for _, match := range dnsLimit.FindAllSubmatch(present, -1) {
		if !slices.Contains(stockDNSLimits, string(match[0])) {
			changed[string(match[1])] = match[0]
		}
	}
	return dnsLimit.ReplaceAllFunc(ours, func(line []byte) []byte {
		if name, _, _ := strings.Cut(string(line), "="); changed[name] != nil {
			return changed[name]
		}
		return line
	})
}

var (
	bindInterfaces = regexp.MustCompile(`(?m)^[ \t]*bind-interfaces\b`)
	negativeTTL    = regexp.MustCompile(`(?m)^neg-ttl=\d+`)
	noNegatives    = regexp.MustCompile(`(?m)^no-negcache\b`)
)

// withOwnAlternatives keeps the options that the present file has in the place of one of ours.
func withOwnAlternatives(ours, present []byte) []byte {
	// dnsmasq does not start with both.
	if bindInterfaces.Match(present) {
		ours = bytes.Replace(ours, []byte("\nbind-dynamic\n"), []byte("\nbind-interfaces\n"), 1)
	}
	if ttl := negativeTTL.Find(present); ttl != nil && !noNegatives.Match(present) {
		ours = noNegatives.ReplaceAllLiteral(ours, ttl)
	}
	return ours
}
