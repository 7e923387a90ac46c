package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/seeded"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"# caf\xe9\nname=café\n":     "# café\nname=café\n",
		"\ufeffa\r\n\ufeffb\r\n\x1a": "a\nb\n",
		"\x93a\x94":                  "“a”",
		"\xff\xfea\x00\n\x00":        "a\n",
	} {
		if got, err := Decode([]byte(data)); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", data, got, err, want)
		}
	}
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	}
	seeded.Check(t, func(t *rapid.T) {
		want := "[nodes]\n" + rapid.StringOf(rapid.RuneFrom([]rune("a=# éü\n"))).Draw(t, "text")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		data, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(strings.ReplaceAll(want, "\n", lineEnd))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode([]byte(data)); err != nil || got != want {
			t.Fatalf("%q gives %q, %v", data, got, err)
		}
	})
}

func TestReadRefuses(t *testing.T) {
	dir := t.TempDir()
	binary, large := filepath.Join(dir, "binary"), filepath.Join(dir, "large")
	if err := errors.Join(os.WriteFile(binary, []byte("\x7fELF\x02\x00"), 0o644), os.WriteFile(large, nil, 0o644), os.Truncate(large, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{binary: ErrBinary, large: ErrTooLarge, dir: ErrNotRegular, filepath.Join(dir, "absent"): fs.ErrNotExist} {
		if _, err := Read(path); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range []string{"\xff\xfea\x00\r\x00", "\ufeff# caf\xe9\r\n", "\x00\x00\xfe\xff\x00\x00\x00a"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, _ := Decode(data); !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff") {
			t.Errorf("got %q", text)
		}
	})
}
