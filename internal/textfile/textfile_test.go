package textfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const limit = 1 << 20

func TestEveryWayOfSavingReadsTheSameAndComesBack(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	seeded.Check(t, func(t *rapid.T) {
		want := "[nodes]\n" + rapid.StringOf(rapid.RuneFrom([]rune("a=# é😀\n"))).Draw(t, "text")
		text := strings.ReplaceAll(want, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		data, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFrom(bytes.NewReader(data), limit); err != nil || got != want {
			t.Fatalf("%q gives %q, %v", data, got, err)
		}
		if got := EncodeLike(data, text); !bytes.Equal(got, data) {
			t.Fatalf("%q comes back as %q", data, got)
		}
	})
}

func TestNoEncodingIsGuessed(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-16 without a mark": "a\x00\n\x00",
		"UTF-16 that is cut":    "\xff\xfea\x00b",
		"half a surrogate pair": "\xff\xfe\x3d\xd8a\x00",
		"UTF-32 LE":             "\xff\xfe\x00\x00a\x00\x00\x00",
		"UTF-32 BE":             "\x00\x00\xfe\xff\x00\x00\x00a",
		"a program":             "\x7fELF\x02\x00",
	} {
		if got, err := Decode([]byte(data)); !errors.Is(err, ErrEncoding) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got, err := Decode([]byte("\ufeff# caf\xe9\r\n")); err != nil || got != "# caf\xe9\r\n" {
		t.Errorf("Latin-1: got %q, %v", got, err)
	}
}

func TestReadRefuses(t *testing.T) {
	dir := t.TempDir()
	large := filepath.Join(dir, "large")
	if err := os.WriteFile(large, make([]byte, limit+1), 0o644); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{large: ErrTooLarge, dir: ErrNotRegular, filepath.Join(dir, "absent"): fs.ErrNotExist} {
		if _, err := Read(path, limit); !errors.Is(err, want) || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
	if _, err := ReadFrom(strings.NewReader(strings.Repeat("a", limit+1)), limit); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a long stream: got %v", err)
	}
}

func TestYAMLMayHaveOtherBytesOnlyInComments(t *testing.T) {
	for text, want := range map[string]int{
		"# caf\xe9\na: café # \x93b\x94\n": 0,
		"a: '\uFFFD' # \xe9\n":             0,
		"# \xe9\na: caf\xe9\n":             2,
		"# \xe9\ncaf\xe9: a\n":             2,
		"a: 'b # \xe9'\n":                  1,
		"a: b#\xe9\n":                      1,
		"# \xe9\na: |\n  b\n  # \xe9\n":    4,
		"a: 1 # \xe9\n---\nb: [c, \xe9]\n": 3,
		"{\"a\": 1}\n{\"b\": \" # \xe9\"}": 2,
		"a: 'b\u2028\u2028 c'\nd: \xe9\n":  2,
	} {
		readable, err := ForYAML(text)
		got := 0
		if invalid, ok := errors.AsType[*NotUTF8Error](err); ok {
			got = invalid.Line
		}
		if got != want || !utf8.ValidString(readable) {
			t.Errorf("%q: got %q and line %d, want line %d", text, readable, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range []string{"\xff\xfea\x00\r\x00", "\xff\xfe", "\ufeff# caf\xe9\r\n", "a: \xe9"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := ReadFrom(bytes.NewReader(data), limit)
		if err != nil {
			return
		}
		if strings.ContainsAny(text, "\r\x00") {
			t.Errorf("got %q", text)
		}
		readable, err := ForYAML(text)
		if !utf8.ValidString(readable) || err == nil && strings.Count(readable, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q is %q for YAML", text, readable)
		}
	})
}
