package restore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/loss"
)

// Loss is what people wrote since the snapshot that a rollback restores.
type Loss struct {
	// Age is how old the snapshot is, in words.
	Age string `json:"age"`
	// Unknown says why the present cannot be compared with the snapshot, if it cannot.
	Unknown string `json:"unknown,omitempty"`
	// Objects lists what is discarded, without the system's churn and okdup's own changes.
	Objects []LostObject `json:"objects,omitempty"`
	// SavedIn is the folder that gets their manifests.
	SavedIn string `json:"savedIn,omitempty"`
}

// LostObject is one object that a restore takes back.
type LostObject struct {
	// Kind has the group after a dot if it is a custom one.
	Kind string `json:"kind"`
	// Project is absent for an object of the whole cluster.
	Project string `json:"project,omitempty"`
	// Name is the object's name, or the key of something in etcd that is no object.
	Name string `json:"name"`
	// Change is created, changed or deleted.
	Change string `json:"change"`
}

func lostObjects(writes []loss.Write) (objects []LostObject) {
	for _, w := range writes {
		objects = append(objects, LostObject{Kind: w.Kind, Project: w.Namespace, Name: w.Name, Change: string(w.Verb)})
	}
	return objects
}

// Headline says in one short line how much is lost.
func (l *Loss) Headline() string {
	if l.Unknown != "" {
		return "whatever was written since the snapshot, which is " + l.Age + " old"
	}
	return fmt.Sprintf("%s written since the snapshot, which is %s old", counted(len(l.Objects), "object"), l.Age)
}

// ByProject has a line for each project, those that lose most first.
func (l *Loss) ByProject() []string {
	byProject := map[string][]LostObject{}
	for _, o := range l.Objects {
		project := cmp.Or(o.Project, "(cluster)")
		byProject[project] = append(byProject[project], o)
	}
	var lines []string
	for _, project := range largestFirst(byProject) {
		lines = append(lines, project+": "+byKind(byProject[project]))
	}
	return lines
}

// ByKind adds up all projects.
func (l *Loss) ByKind() string { return byKind(l.Objects) }

func byKind(objects []LostObject) string {
	groups := map[string][]LostObject{}
	for _, o := range objects {
		groups[o.Kind+" "+o.Change] = append(groups[o.Kind+" "+o.Change], o)
	}
	var parts []string
	for _, group := range largestFirst(groups) {
		members := groups[group]
		part := counted(len(members), members[0].Kind) + " " + members[0].Change
		if len(members) == 1 {
			part += " (" + members[0].Name + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func largestFirst(groups map[string][]LostObject) []string {
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(groups[b]), len(groups[a])), cmp.Compare(a, b))
	})
}

func counted(n int, noun string) string {
	if n == 1 || strings.Contains(noun, ".") {
		return fmt.Sprint(n, " ", noun)
	}
	return fmt.Sprint(n, " ", loss.Plural(noun))
}
