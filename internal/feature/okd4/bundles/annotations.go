package bundles

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/feature/okd4/release"
)

const (
	rangeKey   = "com.redhat.openshift.versions"
	maximumKey = "olm.maxOpenShiftVersion"
)

// span is the releases whose catalogs get a bundle. An end that is zero is open.
type span struct{ from, to release.Release }

func (s span) holds(r release.Release) bool { return s.from <= r && (s.to == 0 || r <= s.to) }

func (s span) String() string {
	from := "v" + max(s.from, release.First).String()
	switch {
	case s.to == 0:
		return from
	case s.from == s.to:
		return "=" + from
	}
	return from + "-v" + s.to.String()
}

// parseSpan reads com.redhat.openshift.versions. Its error gives the cause.
func parseSpan(text string) (span, error) {
	switch list := strings.ReplaceAll(text, " ", ""); {
	case text == "":
		return span{}, errors.New("it is empty")
	case strings.ContainsAny(text, "“”‘’"):
		return span{}, errors.New("its curly quotes are part of the value")
	case list == "v4.5,v4.6" || list == "v4.6,v4.5":
		return span{from: release.Four(5)}, nil
	case strings.Contains(text, ","):
		return span{}, errors.New("it cannot be a list")
	}
	text, exact := strings.CutPrefix(text, "=")
	first, last, bounded := strings.Cut(text, "-")
	from, fromValid := release.Parse(strings.TrimSpace(first))
	to, toValid := release.Parse(strings.TrimSpace(last))
	switch {
	case !fromValid || bounded && !toValid:
		return span{}, errors.New("a release has just a major and a minor number")
	case exact && bounded:
		return span{}, errors.New("= goes with a single release")
	case exact:
		to = from
	case bounded && to < from:
		return span{}, errors.New("it ends before it begins")
	}
	return span{from, to}, nil
}

// parseMaximum reads olm.properties, and returns 0 if they set no maximum.
func parseMaximum(properties string) (release.Release, error) {
	var list []struct {
		Type  string
		Value json.RawMessage
	}
	if json.Unmarshal([]byte(properties), &list) != nil {
		return 0, errors.New("olm.properties is not a JSON list of types and values")
	}
	var maximum release.Release
	for _, property := range list {
		if property.Type != maximumKey {
			continue
		}
		if maximum != 0 {
			return 0, errors.New(maximumKey + " is given twice")
		}
		// The raw text keeps a bare 4.10 from becoming 4.1.
		text := strings.Trim(string(property.Value), `"`)
		short := text
		if strings.Count(text, ".") == 2 {
			short = strings.TrimSuffix(text, ".0")
		}
		var valid bool
		if maximum, valid = release.Parse(short); !valid {
			return 0, fmt.Errorf("%s is %q, and not a major and a minor number", maximumKey, text)
		}
	}
	return maximum, nil
}

func maximumProperty(r release.Release) string {
	return fmt.Sprintf(`olm.properties: '[{"type": "%s", "value": "%s"}]'`, maximumKey, r)
}
