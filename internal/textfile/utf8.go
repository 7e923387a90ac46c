package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// NotUTF8 is the cause of a NotUTF8Error, for a message that has the line elsewhere.
const NotUTF8 = "the line holds a character that is not UTF-8"

// NotUTF8Error places bytes of another encoding, such as Latin-1. It does not quote them, as they may be part of a secret.
type NotUTF8Error struct{ Line int }

func (e *NotUTF8Error) Error() string {
	return fmt.Sprintf("line %d: it is not UTF-8; %s", e.Line, Fix)
}

// CheckUTF8 is for text in which no byte may be anything else. Its error is a *NotUTF8Error.
func CheckUTF8(text string) error { return checkFromLine(text, 1) }

func checkFromLine(text string, first int) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number >= first && !utf8.ValidString(line) {
			return &NotUTF8Error{number}
		}
	}
	return nil
}

// standIn takes the place of bytes that are not UTF-8. It is no character, but YAML allows it.
const standIn = "\U0010FFFF"

// ForYAML replaces what is not UTF-8 in comments, which the parsers would refuse even there.
// Anywhere else, or if the text is not YAML, that is a *NotUTF8Error.
func ForYAML(text string) (string, error) {
	if utf8.ValidString(text) {
		return text, nil
	}
	replaced := strings.ToValidUTF8(text, standIn)
	decoder := yaml.NewDecoder(strings.NewReader(replaced))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return replaced, nil
		}
		if err != nil {
			return "", CheckUTF8(text)
		}
		if err := checkValues(&document, text); err != nil {
			return "", err
		}
	}
}

// checkValues finds the first key or value with a stand-in, and its line in the original text.
func checkValues(node *yaml.Node, original string) error {
	if strings.Contains(node.Value, standIn) {
		// The parser also ends lines at U+2028 and the like, and then counts too far.
		return cmp.Or(checkFromLine(original, node.Line), CheckUTF8(original))
	}
	for _, child := range node.Content {
		if err := checkValues(child, original); err != nil {
			return err
		}
	}
	return nil
}
