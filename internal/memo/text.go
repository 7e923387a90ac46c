package memo

// OfBytes is Of for a text that is at hand as bytes. It copies them only if the answer is not known.
func OfBytes[V any](m *Memo[string, V], text []byte) V {
	m.mu.Lock()
	answer, known := m.answers[string(text)]
	m.mu.Unlock()
	if known {
		return answer
	}
	return m.Of(string(text))
}

// TryBytes is OfBytes for a Fallible.
func TryBytes[V any](f Fallible[string, V], text []byte) (V, error) {
	known := OfBytes(f.outcomes, text)
	return known.value, known.err
}
