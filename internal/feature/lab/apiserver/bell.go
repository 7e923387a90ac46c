package apiserver

// Bell tells one kubelet of the writes that concern it. Unlike a Subscription, it costs a write to
// another node's pod nothing.
type Bell struct {
	store *Store
	node  string
	rung  chan struct{}
}

// BellFor rings when one of a node's pods changes, and when the node is deleted.
func (s *Store) BellFor(node string) *Bell {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &Bell{store: s, node: node, rung: make(chan struct{}, 1)}
	if s.bells[node] == nil {
		s.bells[node] = map[*Bell]bool{}
	}
	s.bells[node][b] = true
	return b
}

// Rung receives a value if the bell has rung since the last one.
func (b *Bell) Rung() <-chan struct{} { return b.rung }

// Expect also has it ring, or no longer, for a new secret or ConfigMap and for a change to a certificate request.
func (b *Bell) Expect(more bool) {
	if more {
		b.store.expecting.Store(b, nil)
	} else {
		b.store.expecting.Delete(b)
	}
}

// Close silences the bell.
func (b *Bell) Close() {
	b.Expect(false)
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	delete(b.store.bells[b.node], b)
}

func (b *Bell) ring() {
	select {
	case b.rung <- struct{}{}:
	default:
	}
}

func (s *Store) ringBells(e Event) {
	node := ""
	switch r := e.Resource; {
	case r == Pods:
		node = e.Object.Str("spec", "nodeName")
	case r == Nodes && e.Type == Deleted:
		node = e.Object.Name()
	case r == CSRs && e.Type != Added, (r == Secrets || r == ConfigMaps) && e.Type == Added:
		for b := range s.expecting.Range {
			b.(*Bell).ring()
		}
	}
	for b := range s.bells[node] {
		b.ring()
	}
}
