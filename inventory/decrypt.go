package inventory

import (
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// inlineVaultError is the failure of a !vault value, which may be some lines below its variable's name.
type inlineVaultError struct {
	*vaultError
	line int
}

// encrypts reports whether any of the variable's value comes from an encrypted file.
func (h *Host) encrypts(v *variable) bool {
	inv := h.inventory
	if v == nil || len(inv.encrypted) == 0 {
		return false
	}
	if !inv.config.mergeDicts || v.value.Kind() != pyvalue.Dict {
		return inv.encrypted[v.at.File]
	}
	for s := range h.scopes() {
		for weaker := s[v.name]; weaker != nil; weaker = weaker.replaced {
			if inv.encrypted[weaker.at.File] {
				return true
			}
		}
	}
	return false
}

// noteDecrypted takes the value for a credential if it, or a variable that refers to it, is named like one.
func (e *evaluation) noteDecrypted(h *Host, name string, v Value, credential bool) {
	credential = credential || looksSecret(name) || slices.ContainsFunc(e.path, func(r reference) bool { return looksSecret(r.name) })
	e.secrets += h.inventory.noteDecrypted(name, v, credential)
}

// decryptValue opens a !vault value. As in Ansible, the result is always text, and never a template.
func (e *evaluation) decryptValue(h *Host, name string, encrypted Value) (Value, error) {
	plain, err := h.inventory.vaults.open(encrypted.Ciphertext())
	if failure, ok := errors.AsType[*vaultError](err); ok {
		atTag := *failure
		// The vault starts on the line after its tag. In JSON it has no lines of its own.
		if encrypted.Line() == 0 {
			atTag.lines = 0
		} else if atTag.lines > 0 {
			atTag.lines++
		}
		return encrypted, &inlineVaultError{&atTag, encrypted.Line()}
	}
	v := pyvalue.NewString(string(plain)).AsUnsafe()
	e.noteDecrypted(h, name, v, true)
	return v, nil
}

// decryptFile serves lookup('file').
func (e *evaluation) decryptFile(h *Host, text string) (string, error) {
	text, encrypted, err := h.inventory.decrypted(text)
	if encrypted && err == nil {
		e.noteDecrypted(h, "", pyvalue.NewString(strings.TrimSpace(text)), true)
	}
	return text, err
}
