package rewrite

// MoveHosts moves the lines of one group whose patterns pass a test to the end of another's hosts. Without such a line
// in the file, it does nothing.
func (f *INI) MoveHosts(from, to string, moves func(pattern string) bool) {
	var last *iniLine
	for _, l := range f.lines {
		if l.group == to && l.kind == hostsKind && l.pattern != "" {
			last = l
		}
	}
	for _, l := range f.lines {
		if last != nil && l.group == from && l.kind == hostsKind && l.pattern != "" && moves(l.pattern) {
			last.added = append(last.added, l.String())
			l.removed = true
		}
	}
}
