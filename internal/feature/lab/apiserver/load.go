package apiserver

import "maps"

// Draft is Create, up to the write: the object is defaulted, admitted and validated, and not stored.
func (c *Client) Draft(object Object) (Object, error) {
	r, err := resourceFor(object)
	if err != nil {
		return nil, err
	}
	draft := object.Clone()
	return draft, c.prepareNew(r, object.Str("apiVersion"), draft)
}

// Sibling is a draft under another name. Only its top level, metadata, spec and status are copies, so
// that many take little more memory than one.
func (o Object) Sibling(name string) Object {
	sibling := maps.Clone(o)
	for _, part := range []string{"metadata", "spec", "status"} {
		sibling[part] = map[string]any(maps.Clone(o.Map(part)))
	}
	sibling.Set(name, "metadata", "name")
	sibling.Set(newUID(), "metadata", "uid")
	return sibling
}

// Load stores drafts of new names in one step, so that no controller sees some without the others.
// It is for building a lab, and calls no OnWrite hook.
func (s *Store) Load(drafts []Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, draft := range drafts {
		s.writeLocked(&Event{Type: Added, Resource: ResourceOf(draft.Str("apiVersion"), draft.Kind()), Object: draft, User: Admin, Verb: "create"}, "")
	}
}
