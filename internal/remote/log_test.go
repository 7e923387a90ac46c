package remote

import (
	"strings"
	"testing"
)

func TestLogRedactsBeforeItCuts(t *testing.T) {
	var out strings.Builder
	l := logger{out: &out, redactor: new(Redactor)}
	l.redactor.Add("SECRET\nSECRET")
	l.write(entry{stdout: []byte(strings.Repeat("SECRET\nSECRET.", loggedOutputLimit/8))})
	if text := out.String(); strings.Contains(text, "SEC") || !strings.Contains(text, "bytes left out") {
		t.Errorf("the log starts %.100q", text)
	}
}
