// Package hostrange reads the first word of a host line: a name or address, with ranges and a port.
package hostrange

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxLength is twice what DNS allows, to leave room for ranges.
const maxLength = 512

// ErrTooMany means that a pattern stands for more hosts than the caller allows.
var ErrTooMany = errors.New("the range stands for too many hosts")

// Hosts is what a pattern stands for.
type Hosts struct {
	Names []string
	// Port is 0 if the pattern has none.
	Port int
	// Forwards is set if a range counts down and so gives no hosts: it is the pattern counting up.
	Forwards string
}

var (
	bracketedPort = regexp.MustCompile(`^\[(.+)\]:([0-9]+)$`)
	plainPort     = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])*):([0-9]+)$`)
	nameRange     = regexp.MustCompile(`(?i)\[(?:[a-z]:[a-z]|[0-9]+:[0-9]+)(?::[0-9]+)?\]`)
	hexRange      = regexp.MustCompile(`(?i)\[[0-9a-f]+:[0-9a-f]+(?::[0-9]+)?\]`)
	hostname      = regexp.MustCompile(`^(?:(?:[\pL\pN_][\pL\pN_-]*)?[\pL\pN](?:\.|$))+$`)
)

// IsAddress reports whether text is a host name or an IP address, with or without ranges.
func IsAddress(text string) bool {
	if hostname.MatchString(nameRange.ReplaceAllString(text, "0")) && !strings.HasSuffix(text, ".") {
		return true
	}
	_, err := netip.ParseAddr(hexRange.ReplaceAllString(text, "0"))
	return err == nil
}

// SplitPort takes the port off a pattern, if what remains is an address.
func SplitPort(pattern string) (address string, port int) {
	if !strings.Contains(pattern, ":") {
		return pattern, 0
	}
	for _, form := range []*regexp.Regexp{bracketedPort, plainPort} {
		if match := form.FindStringSubmatch(pattern); match != nil && IsAddress(match[1]) {
			if port, err := strconv.Atoi(match[2]); err == nil {
				return match[1], port
			}
		}
	}
	return pattern, 0
}

// Expand returns the hosts of a pattern, of which there may be at most limit.
func Expand(pattern string, limit int) (Hosts, error) {
	if len(pattern) > maxLength {
		return Hosts{}, fmt.Errorf("the host name is longer than %d characters", maxLength)
	}
	rest, port := SplitPort(pattern)
	hosts := Hosts{Names: []string{""}, Port: port}
	for {
		head, tail, found := strings.Cut(rest, "[")
		items := []string{""}
		if found {
			bounds, after, closed := strings.Cut(tail, "]")
			if !closed {
				return Hosts{}, errors.New("a [ is not closed")
			}
			var err error
			if items, err = expandRange(bounds, limit/len(hosts.Names)); err != nil {
				return Hosts{}, err
			}
			if len(items) == 0 {
				return Hosts{Forwards: strings.Replace(pattern, "["+bounds+"]", "["+countingUp(bounds)+"]", 1)}, nil
			}
			rest = after
		}
		names := make([]string, 0, len(hosts.Names)*len(items))
		for _, name := range hosts.Names {
			for _, item := range items {
				names = append(names, name+head+item)
			}
		}
		if hosts.Names = names; !found {
			return hosts, nil
		}
	}
}

// countingUp orders the bounds of a range that gives nothing, and makes its step positive.
func countingUp(bounds string) string {
	parts := strings.Split(bounds, ":")
	first, _ := strconv.Atoi(parts[0]) // Letters are in order already, and count as 0.
	if last, _ := strconv.Atoi(parts[1]); first > last {
		parts[0], parts[1] = parts[1], parts[0]
	}
	if len(parts) > 2 {
		parts[2] = strings.TrimPrefix(parts[2], "-")
	}
	return strings.Join(parts, ":")
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func expandRange(bounds string, limit int) ([]string, error) {
	parts := append(strings.Split(bounds, ":"), "1")
	if len(parts) != 3 && len(parts) != 4 {
		return nil, errors.New("a host range must be [begin:end] or [begin:end:step]")
	}
	begin, end := parts[0], parts[1]
	if begin == "" {
		begin = "0"
	}
	step, err := strconv.ParseInt(parts[2], 10, 32)
	width := 0
	switch {
	case end == "":
		return nil, errors.New("a host range has no end")
	case err != nil || step == 0:
		return nil, errors.New("the step of a host range must be a number other than 0")
	case len(begin) > 1 && begin[0] == '0':
		if width = len(begin); len(end) != width {
			return nil, errors.New("a host range with a leading zero must have a begin and an end of equal length")
		}
	}
	first, last := int64(strings.Index(letters, begin)), int64(strings.Index(letters, end))
	alphabetic := first >= 0 && last >= 0
	if alphabetic && first > last {
		return nil, errors.New("a host range must begin before it ends")
	}
	if !alphabetic {
		var errFirst, errLast error
		first, errFirst = strconv.ParseInt(begin, 10, 62)
		last, errLast = strconv.ParseInt(end, 10, 62)
		if errFirst != nil || errLast != nil {
			return nil, errors.New("a host range must run between two numbers or two letters")
		}
	}
	var items []string
	// Python counts towards last+1 whichever the direction.
	for n := first; step > 0 && n <= last || step < 0 && n > last+1; n += step {
		switch {
		case len(items) >= limit:
			return nil, ErrTooMany
		case alphabetic:
			items = append(items, letters[n:n+1])
		default:
			items = append(items, fmt.Sprintf("%0*d", width, n))
		}
	}
	return slices.Clip(items), nil
}
