package localfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/okdup/okdup/internal/textfile"
)

const largestDocument = 256 << 20

// ErrOtherFormat is part of the error for a document that another release wrote.
var ErrOtherFormat = errors.New("is of another format")

// ReadDocument reads a JSON document of one kind and format. Its error continues a sentence that
// names the document, and comes with the line of the fault if there is one.
func ReadDocument(path, kind, apiVersion string, into any) (line int, err error) {
	text, err := textfile.Read(path, largestDocument)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, missingError{}
	} else if err != nil {
		return 0, fmt.Errorf("cannot be read: %w", err)
	}
	if invalid, ok := errors.AsType[*textfile.NotUTF8Error](textfile.CheckUTF8(text)); ok {
		return invalid.Line, errors.New("is damaged: " + textfile.NotUTF8)
	}
	content := []byte(text)
	var head struct{ APIVersion, Kind string }
	if err = json.Unmarshal(content, &head); err == nil && head.Kind == kind && head.APIVersion == apiVersion {
		err = json.Unmarshal(content, into)
	}
	switch {
	case err != nil:
		return lineOf(content, err), fmt.Errorf("is damaged: %w", err)
	case head.Kind != kind:
		return 0, fmt.Errorf("is not a %s of okdup", kind)
	case head.APIVersion != apiVersion:
		return 0, fmt.Errorf("%w: it has %q, and this okdup reads %s", ErrOtherFormat, head.APIVersion, apiVersion)
	}
	return 0, nil
}

type missingError struct{}

func (missingError) Error() string { return "is missing" }
func (missingError) Unwrap() error { return fs.ErrNotExist }

// Reason is an error without the path that it may repeat.
func Reason(err error) string {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}

func lineOf(content []byte, err error) int {
	offset := int64(0)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	return 1 + bytes.Count(content[:min(offset, int64(len(content)))], []byte("\n"))
}
