// Package vault decrypts the formats 1.1 and 1.2 of Ansible Vault.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"unicode"
)

const (
	marker     = "$ANSIBLE_VAULT"
	iterations = 10_000
	keySize    = 32
)

// FormatError says why text is no vault. It never quotes the text.
type FormatError struct {
	// Line counts from the start of the text.
	Line   int
	Reason string
}

func (e *FormatError) Error() string { return e.Reason }

// ErrPassword means that the password is wrong or the text was altered; the format cannot tell which.
var ErrPassword = errors.New("the password does not open it")

// Envelope is a vault that is not decrypted yet.
type Envelope struct {
	// Label is the vault id that format 1.2 carries. It is only a hint at the password.
	Label                 string
	salt, mac, ciphertext []byte
}

// Is reports whether text starts as a vault does.
func Is(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), marker) }

// Parse ignores white space, so that an indented or refolded vault reads too. Its error is a *FormatError.
func Parse(text string) (*Envelope, error) {
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	line := 1 + strings.Count(text[:start], "\n")
	header, body, _ := strings.Cut(text[start:], "\n")
	if strings.TrimSpace(body) == "" {
		// YAML folds the lines into one where the | is missing.
		header, body, _ = strings.Cut(header, " ")
	} else {
		line++
	}
	fields := strings.Split(header, ";")
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	headerLine := 1 + strings.Count(text[:start], "\n")
	switch {
	case len(fields) < 3 || fields[0] != marker:
		return nil, &FormatError{headerLine, "it does not start with a line such as $ANSIBLE_VAULT;1.1;AES256"}
	case fields[1] != "1.1" && fields[1] != "1.2" || fields[2] != "AES256":
		return nil, &FormatError{headerLine, "its first line names a format other than 1.1 or 1.2 with AES256"}
	}
	e := &Envelope{}
	if len(fields) > 3 {
		e.Label = fields[3]
	}
	if stray := strings.IndexFunc(body, func(c rune) bool { return !unicode.Is(unicode.ASCII_Hex_Digit, c) && !unicode.IsSpace(c) }); stray >= 0 {
		return nil, &FormatError{line + strings.Count(body[:stray], "\n"), "it holds a character that is not a hexadecimal digit"}
	}
	if !e.unpack(strings.Join(strings.Fields(body), "")) {
		return nil, &FormatError{headerLine, "digits are missing from it, or were added or changed"}
	}
	return e, nil
}

// unpack reads the salt, the HMAC and the ciphertext: a line of hex each, and all of that in hex again.
func (e *Envelope) unpack(digits string) bool {
	packed, err := hex.DecodeString(digits)
	parts := strings.SplitN(string(packed), "\n", 3)
	if err != nil || len(parts) != 3 {
		return false
	}
	for i, into := range []*[]byte{&e.salt, &e.mac, &e.ciphertext} {
		if *into, err = hex.DecodeString(parts[i]); err != nil {
			return false
		}
	}
	return len(e.salt) > 0 && len(e.mac) == sha256.Size && len(e.ciphertext) > 0 && len(e.ciphertext)%aes.BlockSize == 0
}

// Open returns the plain text, or ErrPassword.
func (e *Envelope) Open(password []byte) ([]byte, error) {
	keys, err := pbkdf2.Key(sha256.New, string(password), e.salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, keys[keySize:2*keySize])
	if mac.Write(e.ciphertext); !hmac.Equal(mac.Sum(nil), e.mac) {
		return nil, ErrPassword
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(e.ciphertext))
	cipher.NewCTR(block, keys[2*keySize:]).XORKeyStream(plain, e.ciphertext)
	padding := int(plain[len(plain)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, &FormatError{1, "its padding is wrong"}
	}
	return plain[:len(plain)-padding], nil
}
