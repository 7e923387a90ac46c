package nodegroup

import "maps"

// Marking is what one Node is to get. okdup changes and removes only the marks that it put there.
type Marking struct {
	Wanted Marks
	// TakesOver holds marks that no person set, and that a wanted one may therefore replace as okdup's own.
	TakesOver Marks
	// GroupLabels are the sync pod's, which would undo any change to them.
	GroupLabels map[string]string
}

// MarkEdit is what a Marking does to a Node.
type MarkEdit struct {
	// Put are set. Replaced has the values that they overwrite, and Removed the marks that go.
	Put, Replaced, Removed Marks
	// Foreign has somebody else's values of wanted marks. They stay.
	Foreign Marks
	// Own are okdup's afterwards.
	Own Marks
	// Needed is true if the Node or its note changes.
	Needed bool
}

// On works out the edit of a Node with these marks, and this note of which are okdup's.
func (m Marking) On(present, noted Marks) MarkEdit {
	// A value that somebody has changed since is theirs.
	own := noted.Among(present)
	taken := m.TakesOver.Among(present)
	taints := editKeys(m.Wanted.Taints, present.Taints, own.Taints, taken.Taints, nil)
	labels := editKeys(m.Wanted.Labels, present.Labels, own.Labels, taken.Labels, m.GroupLabels)
	edit := MarkEdit{
		Put:      Marks{taints.put, labels.put},
		Replaced: Marks{taints.replaced, labels.replaced},
		Removed:  Marks{taints.removed, labels.removed},
		Foreign:  Marks{taints.foreign, labels.foreign},
		Own:      Marks{taints.own, labels.own},
	}
	edit.Needed = !edit.Put.Empty() || !edit.Own.Equal(noted)
	return edit
}

// keyEdit is a MarkEdit of the taints alone, or of the labels.
type keyEdit struct{ put, replaced, removed, foreign, own map[string]string }

func editKeys(wanted, present, own, taken, reserved map[string]string) keyEdit {
	e := keyEdit{map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}}
	for key, value := range wanted {
		now, has := present[key]
		_, isOwn := own[key]
		_, isTaken := taken[key]
		given, isReserved := reserved[key]
		switch {
		case isReserved && given != value:
			e.foreign[key] = given
		case isReserved:
		case isOwn && now == value:
			e.own[key] = value
		case !has || isOwn || isTaken:
			e.put[key] = value
			e.own[key] = value
			if has && now != value {
				e.replaced[key] = now
			}
		case now != value:
			e.foreign[key] = now
		}
	}
	for key, value := range own {
		_, isWanted := wanted[key]
		_, isReserved := reserved[key]
		if !isWanted && !isReserved {
			e.removed[key] = value
		}
	}
	return e
}

// Diff shows only the marks that change, so that Nodes which differ in others share one diff.
func (e MarkEdit) Diff(oldName, newName string) string {
	before := Marks{Taints: map[string]string{}, Labels: map[string]string{}}
	for _, going := range []Marks{e.Replaced, e.Removed} {
		maps.Copy(before.Taints, going.Taints)
		maps.Copy(before.Labels, going.Labels)
	}
	return DiffMarks(oldName, newName, before, e.Put)
}
