package journal

import "slices"

// Known lists the hosts that the open operation has worked on, less those that were returned on their own.
func (j *Journal) Known() []string {
	hosts := slices.Concat(j.Hosts(StepDone), j.Hosts(everInTurn))
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(name string) bool { return name == "" })
}

// EverCordoned lists the Nodes that the open operation has cordoned, whatever followed.
func (j *Journal) EverCordoned() []string { return j.Hosts(everCordoned) }

// After lists the operations that began after one, oldest first.
func (j *Journal) After(id string) []Span {
	spans := j.History()
	i := slices.IndexFunc(spans, func(s Span) bool { return s.ID == id })
	if i < 0 {
		return nil
	}
	return spans[i+1:]
}
