package hostrange

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestExpand(t *testing.T) {
	for pattern, want := range map[string]Hosts{
		"n1":                 {Names: []string{"n1"}},
		"n[08:10].x:22":      {Names: []string{"n08.x", "n09.x", "n10.x"}, Port: 22},
		"n[:4:2]":            {Names: []string{"n0", "n2", "n4"}},
		"[a:b]-[1:2]":        {Names: []string{"a-1", "a-2", "b-1", "b-2"}},
		"2001:db8::1":        {Names: []string{"2001:db8::1"}},
		"[2001:db8::1]:2222": {Names: []string{"2001:db8::1"}, Port: 2222},
		"n[3:1]":             {Forwards: "n[1:3]"},
		"n[9:1:2]":           {Forwards: "n[1:9:2]"},
		"n[1:9:-2]":          {Forwards: "n[1:9:2]"},
	} {
		if got, err := Expand(pattern, 100); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", pattern, got, err, want)
		}
	}
	for pattern, want := range map[string]string{
		"n[1:3": "not closed", "n[1]": "[begin:end]", "n[1:]": "no end", "n[1:3:0]": "step", "n[01:100]": "equal length",
		"n[f:a]": "begin before", "n[a:3]": "two numbers", "n[0:10][0:9]": "too many", "n[1:999999999999]": "too many",
	} {
		if _, err := Expand(pattern, 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", pattern, err, want)
		}
	}
}

func TestRangesCountUpToTheLimit(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		first := rapid.IntRange(0, 99).Draw(t, "first")
		last, step := rapid.IntRange(first, 200).Draw(t, "last"), rapid.IntRange(1, 5).Draw(t, "step")
		width := rapid.SampledFrom([]int{0, 3, 4}).Draw(t, "width")
		want := Hosts{Port: rapid.IntRange(1, 65535).Draw(t, "port")}
		for n := first; n <= last; n += step {
			want.Names = append(want.Names, fmt.Sprintf("n%0*d.example.com", width, n))
		}
		pattern := fmt.Sprintf("n[%0*d:%0*d:%d].example.com:%d", width, first, width, last, step, want.Port)
		if got, err := Expand(pattern, len(want.Names)); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%s gives %+v, %v", pattern, got, err)
		}
		if _, err := Expand(pattern, len(want.Names)-1); !errors.Is(err, ErrTooMany) {
			t.Fatalf("%s passes a limit of one less: %v", pattern, err)
		}
	})
}

func FuzzExpand(f *testing.F) {
	for _, pattern := range []string{"n[01:12:2].[a:c]:22", "[::1]:22", "n[3:1]", "n[c:a:-1]"} {
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		const limit = 100
		hosts, err := Expand(pattern, limit)
		if err == nil && (len(hosts.Names) > limit || (len(hosts.Names) == 0) != (hosts.Forwards != "")) {
			t.Errorf("got %+v", hosts)
		}
	})
}
