// Package textfile reads text files as people save them.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxSize is the most bytes that a file may hold.
const MaxSize = 16 << 20

// Reasons to refuse a file. Each completes "cannot read FILE: ".
var (
	ErrTooLarge   = errors.New("it is larger than 16 MiB")
	ErrNotRegular = errors.New("it is a folder, pipe, socket or device, not a regular file")
	ErrBinary     = errors.New("it holds binary data, not text")
)

// Read returns a file's text as Decode does. Its errors do not repeat the path.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return "", err
	}
	return Decode(data)
}

// ReadBytes is Read without the decoding.
func ReadBytes(path string) ([]byte, error) {
	data, err := readRegular(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathError.Err
	}
	return data, err
}

func readRegular(path string) ([]byte, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > MaxSize:
		return nil, ErrTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(file, MaxSize+1)); data.Len() > MaxSize {
		return nil, ErrTooLarge
	}
	return data.Bytes(), err
}

// Decode turns UTF-8, UTF-16, UTF-32 or Windows-1252 into UTF-8 with \n line ends and no byte-order marks.
func Decode(data []byte) (string, error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", ErrBinary
		}
	}
	// DOS tools end a file with Ctrl-Z.
	text := strings.TrimRight(string(data), "\x1a")
	if strings.Contains(text, "\x00") {
		return "", ErrBinary
	}
	// A mark after a line end is left where files were joined.
	text = strings.TrimLeft(text, "\ufeff")
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"} {
		text = strings.ReplaceAll(text, lineEnd, "\n")
	}
	if utf8.ValidString(text) {
		return text, nil
	}
	// Line by line, because an editor leaves other lines in the encoding that they had.
	var mended strings.Builder
	for line := range strings.Lines(text) {
		if utf8.ValidString(line) {
			mended.WriteString(line)
			continue
		}
		for _, c := range []byte(line) {
			mended.WriteRune(charmap.Windows1252.DecodeByte(c))
		}
	}
	return mended.String(), nil
}

// AsSaved is text for an editor: it keeps the line ends and any Windows-1252, and drops only what
// Ansible cannot read, which is wide encodings, byte-order marks and Ctrl-Z.
func AsSaved(data []byte) string {
	if wide := wideEncoding(data); wide != nil {
		// What cannot be decoded has not been loaded either.
		data, _ = wide.NewDecoder().Bytes(data)
	}
	text := strings.TrimLeft(strings.TrimRight(string(data), "\x1a"), "\ufeff")
	return strings.NewReplacer("\n\ufeff", "\n", "\r\ufeff", "\r").Replace(text)
}

func wideEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	unmarked := len(data) >= 4 && len(data)%2 == 0
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts("\xff\xfe"), unmarked && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), unmarked && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// ExpandPath replaces a leading ~ and the environment variables that are set, as Ansible does in paths.
func ExpandPath(path string) string {
	return ExpandHome(os.Expand(path, func(name string) string {
		if value, ok := os.LookupEnv(name); ok {
			return value
		}
		return "$" + name
	}))
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	return path
}
