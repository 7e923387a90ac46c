// Package textfile reads the text files that people save: UTF-8, or UTF-16 with a byte order mark.
// It guesses no encoding. Bytes that are not UTF-8 pass through, since a comment may hold them:
// the caller, who knows the syntax, refuses them in a value with CheckUTF8 or ForYAML.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reasons to refuse a file. Each completes "cannot read FILE: ".
var (
	ErrTooLarge   = errors.New("it is larger than the limit")
	ErrNotRegular = errors.New("it is a folder, pipe, socket or device, not a regular file")
	ErrEncoding   = errors.New("it is binary data, or text that is neither UTF-8 nor UTF-16 with a byte order mark")
)

// Fix is the remedy for ErrEncoding and for a NotUTF8Error.
const Fix = "save the file as UTF-8"

// Read returns the text of a regular file of at most limit bytes, with \n line ends. Its errors do not repeat the path.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, err := Decode(data)
	return Normalize(text), err
}

// ReadFrom is Read for a pipe or another stream.
func ReadFrom(r io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err := readError(data, limit, err); err != nil {
		return "", err
	}
	text, err := Decode(data)
	return Normalize(text), err
}

// ReadBytes is Read without the decoding.
func ReadBytes(path string, limit int64) ([]byte, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > limit:
		return nil, tooLarge(limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	// With room for all of it, a large file is never copied as it is read.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, limit+1))
	if err := readError(data.Bytes(), limit, err); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

func readError(data []byte, limit int64, err error) error {
	if int64(len(data)) > limit {
		return tooLarge(limit)
	}
	return withoutPath(err)
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Decode honours and drops a byte order mark. It keeps the line ends.
func Decode(data []byte) (string, error) {
	decoded := bytes.TrimPrefix(data, []byte(mark))
	if bytes.HasPrefix(data, []byte(littleEndianMark)) || bytes.HasPrefix(data, []byte(bigEndianMark)) {
		var err error
		decoded, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		// Damaged UTF-16 is mended in silence, and so does not come back the same.
		if err != nil || !bytes.Equal(EncodeLike(data, string(decoded)), data) {
			return "", ErrEncoding
		}
	}
	// UTF-32 and unmarked UTF-16 leave zero bytes.
	if bytes.IndexByte(decoded, 0) >= 0 {
		return "", ErrEncoding
	}
	return string(decoded), nil
}

// EncodeLike is the reverse of Decode: it gives text the byte order mark and the encoding of original.
func EncodeLike(original []byte, text string) []byte {
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(original, []byte(littleEndianMark)):
		order = unicode.LittleEndian
	case bytes.HasPrefix(original, []byte(bigEndianMark)):
		order = unicode.BigEndian
	case bytes.HasPrefix(original, []byte(mark)):
		return []byte(mark + text)
	default:
		return []byte(text)
	}
	encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(mark + text)) // UTF-16 holds every character
	return encoded
}

const (
	mark             = "\ufeff"
	littleEndianMark = "\xff\xfe"
	bigEndianMark    = "\xfe\xff"
)

// Normalize ends every line with \n, and drops the byte order marks that joining files with cat leaves.
func Normalize(text string) string {
	for _, lineEnd := range []string{"\r\n", "\r", "\n" + mark} {
		text = strings.ReplaceAll(text, lineEnd, "\n")
	}
	return text
}
