package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/textfile"
	"github.com/okdup/okdup/inventory/internal/userpath"
	"github.com/okdup/okdup/inventory/internal/vault"
)

// maxAttempts bounds the passwords tried on all vaults together, since each try is slow by design.
const maxAttempts = 10_000

// Keyring keeps the vault passwords that were needed, so that several inventories, one after the
// other, ask or run a script only once. As JSON it hands them to another process: never store that.
type Keyring struct {
	// Ask prompts for a password. It is nil when there is nobody to ask.
	Ask func(prompt string) (string, error) `json:"-"`
	// Passwords is keyed by vault id.
	Passwords map[string][]byte
}

// VaultID is the value of a --vault-id: [LABEL@]SOURCE, where the source is a password file, a
// script that prints the password, or the word prompt.
type VaultID string

const (
	defaultLabel = "default"
	promptSource = "prompt"
	// VaultPrompt is what --ask-vault-pass stands for.
	VaultPrompt VaultID = defaultLabel + "@" + promptSource
)

// VaultPasswordFile is what --vault-password-file stands for.
func VaultPasswordFile(path string) VaultID { return VaultID(defaultLabel + "@" + path) }

func (id VaultID) split() (label, source string) {
	if label, source, found := strings.Cut(string(id), "@"); found {
		return label, source
	}
	return "", string(id)
}

// File is the password file or script, or "" for a prompt.
func (id VaultID) File() string {
	if _, source := id.split(); source != promptSource {
		return userpath.ExpandHome(source)
	}
	return ""
}

// WithFile is the id with the same label and another file.
func (id VaultID) WithFile(path string) VaultID {
	if label, _ := id.split(); label != "" || strings.Contains(path, "@") {
		return VaultID(label + "@" + path)
	}
	return VaultID(path)
}

// VaultIDs lists every source of a vault password: those of Options, then Ansible's own settings.
func (inv *Inventory) VaultIDs() []VaultID { return slices.Clone(inv.vaults.ids) }

// vaultError completes "NAME is encrypted with Ansible Vault, but ".
type vaultError struct {
	check, problem, fix string
	// lines is how far the fault is below the start of the vault.
	lines int
}

func (e *vaultError) Error() string { return "it is encrypted with Ansible Vault, but " + e.problem }

func (e *vaultError) finding(subject string, at Position) diag.Finding {
	if at.Line > 0 {
		at.Line += e.lines
	}
	return finding(e.check, diag.Error, at, subject+" is encrypted with Ansible Vault, but "+e.problem, e.fix)
}

// vaults decrypts on demand, and fetches a password only when a vault needs it.
type vaults struct {
	sync.Mutex
	ids      []VaultID
	keyring  *Keyring
	failures map[VaultID]error
	opened   map[string]opening
	attempts int
}

type opening struct {
	plain []byte
	err   error
}

func newVaults(ids []VaultID, keyring *Keyring) *vaults {
	v := &vaults{keyring: cmp.Or(keyring, &Keyring{}), failures: map[VaultID]error{}, opened: map[string]opening{}}
	if v.keyring.Passwords == nil {
		v.keyring.Passwords = map[string][]byte{}
	}
	for _, id := range ids {
		if !slices.Contains(v.ids, id) {
			v.ids = append(v.ids, id)
		}
	}
	return v
}

// open decrypts a vault. Its error is a *vaultError.
func (v *vaults) open(text string) ([]byte, error) {
	v.Lock()
	defer v.Unlock()
	result, known := v.opened[text]
	if !known {
		result.plain, result.err = v.openWith(text, v.ids)
		v.opened[text] = result
	}
	return result.plain, result.err
}

func (v *vaults) openWith(text string, ids []VaultID) ([]byte, error) {
	envelope, err := vault.Parse(text)
	if err != nil {
		return nil, damaged(err)
	}
	var unavailable error
	for _, id := range likeliestFirst(ids, envelope.Label) {
		password, err := v.password(id)
		if err != nil {
			unavailable = cmp.Or(unavailable, err)
			continue
		}
		for _, candidate := range spellings(password) {
			if v.attempts++; v.attempts > maxAttempts {
				return nil, &vaultError{check: checkLimit, problem: fmt.Sprintf("%d vaults or passwords have been tried already", maxAttempts), fix: "Encrypt whole files in place of single values."}
			}
			if plain, err := envelope.Open(candidate); err == nil {
				return plain, nil
			} else if !errors.Is(err, vault.ErrPassword) {
				return nil, damaged(err)
			}
		}
	}
	return nil, locked(envelope.Label, ids, unavailable)
}

func damaged(err error) error {
	failure := &vaultError{check: checkVaultFormat, problem: "is damaged: " + err.Error(), fix: "Restore it from version control, or encrypt it again with ansible-vault."}
	if format, ok := errors.AsType[*vault.FormatError](err); ok {
		failure.lines = format.Line - 1
	}
	return failure
}

func locked(label string, ids []VaultID, unavailable error) error {
	flags := "--vault-password-file FILE or --ask-vault-pass"
	if label != "" {
		flags = fmt.Sprintf("--vault-id %s@FILE or --vault-id %[1]s@prompt", shownName(label))
	}
	failure := &vaultError{check: checkVaultPassword, problem: "no vault password is given", fix: "Give its password with " + flags + "."}
	if unavailable != nil {
		failure.problem = unavailable.Error()
	} else if len(ids) > 0 {
		var tried []string
		for _, id := range ids {
			tried = append(tried, cmp.Or(id.File(), "the prompt"))
		}
		failure.problem = "the password from " + strings.Join(slices.Compact(tried), " or ") + " does not open it"
		failure.fix += " If the password is right, the encrypted text was altered."
	}
	return failure
}

// likeliestFirst orders the ids so that nobody is asked for a password that is not needed.
func likeliestFirst(ids []VaultID, wanted string) []VaultID {
	rank := func(id VaultID) (rank int) {
		if label, _ := id.split(); cmp.Or(label, defaultLabel) != cmp.Or(wanted, defaultLabel) {
			rank += 2
		}
		if id.File() == "" {
			rank++
		}
		return rank
	}
	return slices.SortedStableFunc(slices.Values(ids), func(a, b VaultID) int { return rank(a) - rank(b) })
}

// spellings is the password as Ansible takes it and, if that differs, as a Windows editor meant it.
func spellings(password []byte) [][]byte {
	text, err := textfile.Decode(password)
	if err != nil {
		// Trimming the line end has cut the last character of big-endian UTF-16 in half.
		text, err = textfile.Decode(append(slices.Clip(password), '\n'))
	}
	if err != nil || text == string(password) {
		return [][]byte{password}
	}
	return [][]byte{password, []byte(strings.TrimSpace(text))}
}

func (v *vaults) password(id VaultID) ([]byte, error) {
	if password, known := v.keyring.Passwords[string(id)]; known || v.failures[id] != nil {
		return password, v.failures[id]
	}
	password, err := v.fetch(id)
	if v.failures[id] = err; err == nil {
		v.keyring.Passwords[string(id)] = password
	}
	return password, err
}

func (v *vaults) fetch(id VaultID) ([]byte, error) {
	label, _ := id.split()
	if id.File() == "" {
		return v.ask(label)
	}
	password, err := vault.ReadPassword(id.File(), label)
	if err == nil && vault.Is(string(password)) {
		// As in Ansible, an earlier password may open a later one.
		if password, err = v.openWith(string(password), v.ids[:slices.Index(v.ids, id)]); err != nil {
			err = errors.New("is encrypted itself, and no password that is given before it opens it")
		}
		password = bytes.Trim(password, "\r\n")
	}
	if err != nil {
		return nil, fmt.Errorf("the vault password file %s %w", id.File(), err)
	}
	return password, nil
}

func (v *vaults) ask(label string) ([]byte, error) {
	if v.keyring.Ask == nil {
		return nil, errors.New("there is no terminal on which to ask for the password")
	}
	prompt := "Vault password: "
	if label != "" && label != defaultLabel {
		prompt = fmt.Sprintf("Vault password (%s): ", shownName(label))
	}
	answer, err := v.keyring.Ask(prompt)
	if answer = strings.TrimSpace(answer); err != nil || answer == "" {
		return nil, errors.New("no password was typed")
	}
	return []byte(answer), nil
}

// decrypted is a file's text, and whether it had to be decrypted. Its error may be a *vaultError.
func (inv *Inventory) decrypted(text string) (plain string, encrypted bool, err error) {
	if !vault.Is(text) {
		return text, false, nil
	}
	data, err := inv.vaults.open(text)
	if err == nil {
		plain, err = textfile.Decode(data)
	}
	return textfile.Normalize(plain), true, err
}
