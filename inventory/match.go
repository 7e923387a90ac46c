package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/hostrange"
)

var (
	colonTerm   = regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`)
	subscripted = regexp.MustCompile(`^(.+)\[(?:(-?\d{1,9})|(\d{1,9}):(\d{0,9}))\]$`)
	globPart    = regexp.MustCompile(`(?s)\[!?[^\]]+\]|.`)
)

// Match returns the hosts that an Ansible pattern selects, as --limit takes it: names, groups,
// globs, ~regexps, group[0:2] and @file, joined by commas or colons, with & to intersect and ! to
// exclude. A term that names nothing is an error, where Ansible only warns. The error is a diag.Findings.
// The groups in more, which may be nil, serve the terms that name nothing in the inventory.
func (inv *Inventory) Match(pattern string, more map[string][]*Host) ([]*Host, error) {
	terms, err := inv.splitPattern(pattern)
	if err != nil {
		return nil, err
	}
	var selected []*Host
	var filters []func(*Host) bool
	selects := false
	for _, term := range terms {
		hosts, err := inv.matchTerm(strings.TrimLeft(term, "&!"))
		if members, known := more[strings.TrimLeft(term, "&!")]; err != nil && known && strings.TrimLeft(term, "&!") != "" {
			hosts = members
		} else if err != nil {
			return nil, err
		}
		if term[0] != '&' && term[0] != '!' {
			selected, selects = append(selected, hosts...), true
			continue
		}
		members := make(map[*Host]bool, len(hosts))
		for _, h := range hosts {
			members[h] = true
		}
		filters = append(filters, func(h *Host) bool { return members[h] == (term[0] == '!') })
	}
	if !selects {
		selected = inv.Hosts(groupAll)
	}
	for _, drop := range filters {
		selected = slices.DeleteFunc(selected, drop)
	}
	return withoutRepeats(selected), nil
}

func withoutRepeats(hosts []*Host) []*Host {
	seen := make(map[*Host]bool, len(hosts))
	return slices.DeleteFunc(hosts, func(h *Host) bool {
		repeated := seen[h]
		seen[h] = true
		return repeated
	})
}

func patternError(message, fix string) error {
	return refusal("host-pattern", Position{}, message, fix)
}

func (inv *Inventory) splitPattern(pattern string) (terms []string, err error) {
	parts := strings.Split(pattern, ",")
	if len(parts) == 1 && !hostrange.IsAddress(strings.TrimLeft(pattern, "&!")) && inv.Host(pattern) == nil {
		parts = colonTerm.FindAllString(pattern, -1)
	}
	for _, part := range parts {
		if path, ok := strings.CutPrefix(strings.TrimSpace(part), "@"); ok {
			text, err := textfile.Read(path, maxFileSize)
			if err != nil {
				return nil, unreadable(path, err)
			}
			if invalid, ok := errors.AsType[*textfile.NotUTF8Error](textfile.CheckUTF8(text)); ok {
				return nil, notUTF8(checkFile, Position{path, invalid.Line})
			}
			terms = append(terms, strings.Fields(text)...)
		} else if part = strings.TrimSpace(part); part != "" {
			terms = append(terms, part)
		}
	}
	if len(terms) == 0 {
		return nil, patternError("the host pattern is empty", "Name a host or a group.")
	}
	return terms, nil
}

func (inv *Inventory) matchTerm(term string) ([]*Host, error) {
	if h := inv.Host(term); h != nil {
		return []*Host{h}, nil
	}
	match := subscripted.FindStringSubmatch(term)
	if match == nil || term[0] == '~' {
		return inv.matchNames(term)
	}
	hosts, err := inv.matchNames(match[1])
	if err != nil {
		return nil, err
	}
	// The pattern admits only digits.
	first, _ := strconv.Atoi(match[2] + match[3])
	last, errOpen := strconv.Atoi(match[2] + match[4])
	if errOpen != nil {
		last = len(hosts) - 1
	} else if first < 0 {
		first, last = first+len(hosts), last+len(hosts)
	}
	if first < 0 || first >= len(hosts) || last < first {
		return nil, patternError(fmt.Sprintf("%s selects none of the %d hosts of %s", term, len(hosts), match[1]), "Count from 0; both ends are included.")
	}
	return hosts[first:min(last+1, len(hosts))], nil
}

func (inv *Inventory) matchNames(term string) (hosts []*Host, err error) {
	source, isRegexp := strings.CutPrefix(term, "~")
	if !isRegexp {
		source = globPart.ReplaceAllStringFunc(term, globToRegexp) + "$"
	}
	names, err := regexp.Compile("^(?:" + source + ")")
	if err != nil {
		return nil, patternError(fmt.Sprintf("the host pattern %s is malformed", shownName(term)), "Check its brackets.")
	}
	namesGroup := false
	var known []string
	for _, g := range inv.groups {
		if known = append(known, g.name); names.MatchString(g.name) {
			hosts, namesGroup = append(hosts, g.members...), true
		}
	}
	for _, h := range inv.hosts {
		if (!namesGroup || strings.ContainsAny(term, "~.?*[")) && names.MatchString(h.Name) {
			hosts = append(hosts, h)
		}
	}
	if len(hosts) > 0 || namesGroup {
		return withoutRepeats(hosts), nil
	}
	fix := "Name a host or a group of the inventory."
	if meant := closest(term, append(known, hostNames(inv.hosts)...)); meant != "" {
		fix = fmt.Sprintf("Did you mean %s?", meant)
	}
	return nil, patternError(fmt.Sprintf("%s matches no host or group", shownName(term)), fix)
}

func globToRegexp(part string) string {
	switch {
	case part == "*":
		return ".*"
	case part == "?":
		return "."
	case len(part) > 2 && part[0] == '[':
		return strings.Replace(part, "[!", "[^", 1)
	}
	return regexp.QuoteMeta(part)
}
