package nodegroup

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const maxNameLength = 63

// stem is the name of the group that the draft began as, or else of the nearest stock group.
func (d *draft) stem() string {
	if d.from != nil {
		return d.from.name
	}
	g, stem := d.group(), "worker"
	switch master, infra, compute := g.has(masterLabel), g.has(infraLabel), g.has(computeLabel); {
	case master && infra && compute:
		stem = "all-in-one"
	case master && infra:
		stem = "master-infra"
	case master:
		stem = "master"
	case infra:
		stem = "infra"
	case compute:
		stem = "compute"
	}
	if usesCRIO(g.build(pyvalue.NewDict()).config) {
		stem += "-crio"
	}
	return "node-config-" + stem
}

// nameDrafts gives a draft its stem where no other group wants it, and else adds what sets it apart.
// kept are the groups that stay as they are defined. No name tells one of the secrets.
func nameDrafts(drafts, kept []*draft, secrets []string) {
	families, taken := map[string][]*draft{}, map[string]bool{}
	for _, d := range slices.Concat(kept, drafts) {
		families[d.stem()] = append(families[d.stem()], d)
	}
	for _, d := range kept {
		taken[d.name] = true
	}
	for _, stem := range slices.Sorted(maps.Keys(families)) {
		family := families[stem]
		for i, suffix := range distinctions(family, secrets) {
			d := family[i]
			if d.name != "" {
				continue
			}
			name := stem
			if suffix = cmp.Or(suffix, onlyIf(taken[stem], d.hostWord())); suffix != "" {
				name += "-" + suffix
			}
			d.name = strings.TrimRight(name[:min(len(name), max(maxNameLength, len(stem)))], "-.")
			for n, first := 2, d.name; taken[d.name] || d.name != stem && families[d.name] != nil; n++ {
				d.name = fmt.Sprintf("%s-%d", first, n)
			}
			taken[d.name] = true
		}
	}
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// distinctions picks, one by one, the label or setting that tells most of the family apart.
func distinctions(family []*draft, secrets []string) []string {
	traits, keys := make([]map[string]string, len(family)), map[string]bool{}
	for i, d := range family {
		traits[i] = d.traits(secrets)
		for key := range traits[i] {
			keys[key] = true
		}
	}
	suffixes := make([]string, len(family))
	for count := 1; count < len(family); {
		var best []string
		sharing := map[string]int{}
		for _, suffix := range suffixes {
			sharing[suffix]++
		}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			longer := slices.Clone(suffixes)
			for i, suffix := range suffixes {
				if sharing[suffix] > 1 {
					longer[i] = strings.Trim(suffix+"-"+traits[i][key], "-")
				}
			}
			if n := len(slices.Compact(slices.Sorted(slices.Values(longer)))); n > count {
				best, count = longer, n
			}
		}
		if best == nil {
			break
		}
		suffixes = best
	}
	return suffixes
}

var (
	notInWord = regexp.MustCompile(`[^a-z0-9]+`)
	telling   = regexp.MustCompile(`[a-z].|.[a-z]`)
	plainly   = regexp.MustCompile(`^\w{1,8}$`)
)

func nameWord(text string) string {
	return strings.Trim(notInWord.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// traits has a word for each label and each edit. The labels' keys sort first.
func (d *draft) traits(secrets []string) map[string]string {
	isSecret := func(text string) bool {
		return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
	}
	traits := map[string]string{}
	for key, value := range d.labels {
		name, word := key[strings.LastIndex(key, "/")+1:], nameWord(value)
		switch {
		case word == "true" || word == "yes" || isSecret(value):
			word = nameWord(name)
		case word == "false" || word == "no" || word == "default" || !telling.MatchString(word):
			word = nameWord(name + "-" + word)
		}
		traits["label "+key] = word
	}
	for _, e := range d.group().edits {
		word := e.Key[strings.LastIndex(e.Key, ".")+1:]
		switch value := shown(e.Value); {
		case slices.Contains(perNodeKeys, e.Key):
			word = d.hostWord()
		case plainly.MatchString(value) && !nodeconfig.IsSecret(e.Key) && !isSecret(value):
			word += "-" + value
		}
		traits["setting "+e.Key] = nameWord(word)
	}
	return traits
}

// hostWord is the short name of the only member, if there is just one.
func (d *draft) hostWord() string {
	if len(d.members) != 1 {
		return ""
	}
	name := d.members[0].host.Name
	if short, _, _ := strings.Cut(name, "."); telling.MatchString(strings.ToLower(short)) {
		name = short
	}
	return nameWord(name)
}
