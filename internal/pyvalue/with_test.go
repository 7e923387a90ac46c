package pyvalue

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestWithIsLikeANewDictAndLeavesTheOldOne(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		dict, entries := NewDict(), []Entry(nil)
		for i, key := range rapid.SliceOfN(rapid.StringMatching(`[a-t]`), 20, 40).Draw(t, "keys") {
			old, before := dict, NewDict(entries...)
			dict, entries = dict.With(key, NewInt(int64(i))), append(entries, Entry{NewString(key), NewInt(int64(i))})
			if want := NewDict(entries...); dict.Repr() != want.Repr() || !want.Equal(dict) || dict.Size() != want.Size() {
				t.Fatalf("got %s, want %s", dict, want)
			}
			_, has := old.Get(key)
			if _, had := before.Get(key); has != had || old.Repr() != before.Repr() {
				t.Fatalf("%s has become %s", before, old)
			}
		}
	})
}
