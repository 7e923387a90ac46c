// Package memo remembers the answers of a pure function, for work that is the same on thousands of hosts.
package memo

import "sync"

// most bounds the memory where no two hosts are alike.
const most = 256

// Memo is safe for concurrent use. Its answers are shared, and must not be changed.
type Memo[K comparable, V any] struct {
	work func(K) V

	mu      sync.Mutex
	answers map[K]V
}

// New remembers nothing yet.
func New[K comparable, V any](work func(K) V) *Memo[K, V] {
	return &Memo[K, V]{work: work, answers: map[K]V{}}
}

// Of is the function's answer.
func (m *Memo[K, V]) Of(key K) V {
	m.mu.Lock()
	answer, known := m.answers[key]
	m.mu.Unlock()
	if known {
		return answer
	}
	answer = m.work(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.answers) == most {
		clear(m.answers)
	}
	m.answers[key] = answer
	return answer
}

// Fallible is a Memo of a function that can fail.
type Fallible[K comparable, V any] struct{ outcomes *Memo[K, outcome[V]] }

type outcome[V any] struct {
	value V
	err   error
}

// NewFallible remembers failures too.
func NewFallible[K comparable, V any](work func(K) (V, error)) Fallible[K, V] {
	return Fallible[K, V]{New(func(key K) outcome[V] {
		value, err := work(key)
		return outcome[V]{value, err}
	})}
}

// Of is the function's answer.
func (f Fallible[K, V]) Of(key K) (V, error) {
	known := f.outcomes.Of(key)
	return known.value, known.err
}
