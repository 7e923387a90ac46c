package inventory

// Terms splits a pattern as Match does, with each @file read. A term keeps its leading & or !.
func (inv *Inventory) Terms(pattern string) ([]string, error) { return inv.splitPattern(pattern) }
