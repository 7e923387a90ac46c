package main

import (
	"strings"
	"testing"
	"time"
)

var evening = time.Date(2026, 3, 1, 22, 0, 0, 0, time.FixedZone("", 3600))

func TestStopBy(t *testing.T) {
	for text, want := range map[string]string{
		"23:30": "2026-03-01T23:30:00+01:00", "05:30": "2026-03-02T05:30:00+01:00", "90m": "2026-03-01T23:30:00+01:00",
		"2026-03-02T05:30:00Z": "2026-03-02T05:30:00Z", "2026-03-02 21:00": "2026-03-02T21:00:00+01:00",
		"21:59": "give the date too: 2026-03-02T21:59", "-5m": "has passed", "2026-03-01T21:00": "has passed", "dawn": "is no time", "": "is no time",
	} {
		end, err := parseStopBy(text, evening)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && end.Format(time.RFC3339) != want {
			t.Errorf("%q: got %v, %v; want %s", text, end, err, want)
		}
	}
}

func FuzzStopBy(f *testing.F) {
	f.Add("05:30")
	f.Fuzz(func(t *testing.T, text string) {
		if end, err := parseStopBy(text, evening); err == nil && !end.After(evening) {
			t.Errorf("%q is %s", text, end)
		}
	})
}
